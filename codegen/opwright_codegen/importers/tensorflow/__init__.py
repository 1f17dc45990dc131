"""Translates TensorFlow's op registry."""

from collections.abc import Sequence
from pathlib import Path

from opwright_codegen.console.progress import track
from opwright_codegen.importers.draft import Draft, UnsupportedError
from opwright_codegen.importers.tensorflow.ops import OpTranslation
from opwright_codegen.importers.tensorflow.registry import read_registry


def translate(ops_file: Path, api_folders: Sequence[Path]) -> Draft:
    draft = Draft("Ops imported from a TensorFlow op registry.")
    ops = read_registry(ops_file, api_folders, draft)
    draft.found = len(ops)
    for name, op in track(ops.items(), "Translating"):
        # `>` ends the namespace of a custom op. TensorFlow's Python drops it too.
        ours = name.replace(">", "")
        try:
            if ours != name and (ours in ops or ours in draft.ops):
                raise UnsupportedError(f"without '>' it has the name of another op, {ours}")
            draft.ops[ours] = OpTranslation(ours, op, draft).spec()
        except UnsupportedError as error:
            draft.skipped.append((name, f"{error} ({op.place})"))
        else:
            if ours != name:
                draft.renamed.append(f"{name}: the op is {ours}")
    return draft
