"""Reads an `OpList`, and lays folders of `ApiDefs` over it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.progress import track
from opwright_codegen.importers.draft import Draft
from opwright_codegen.importers.tensorflow.schema import API_DEFS, OP_LIST
from opwright_codegen.importers.text_format import Message, Schema, read_file

_ARGUMENTS = {"in_arg": "input_arg", "out_arg": "output_arg", "attr": "attr"}
_REPLACED = ("endpoint", "summary", "description", "deprecation_message", "deprecation_version")


def read_registry(ops_file: Path, api_folders: Sequence[Path], draft: Draft) -> dict[str, Message]:
    """The ops by name, each with the fields of its API definitions merged into its own."""

    def read(path: Path, schema: Schema) -> list[Message]:
        def unknown(name: str, place: str) -> None:
            draft.lose(place, f"The field {name}, which this importer does not know")

        return list(read_file(path, schema, unknown).get("op", []))

    api_files = [path for folder in api_folders for path in _api_files(folder, draft)]
    ops = _by_name(read(ops_file, OP_LIST))
    if not ops:
        raise UserError(f"{ops_file}:1: error: there is no `op {{ ... }}` in this file")
    for op in ops.values():
        for key in _ARGUMENTS.values():
            op[key] = _by_name(op.get(key, []))
    for path in track(api_files, "Reading API definitions"):
        for api in read(path, API_DEFS):
            if (name := api.need("graph_op_name")) in ops:
                _overlay(ops[name], api, draft)
            else:
                draft.lose(name, "API definitions of ops that the registry lacks")
    return ops


def _by_name(messages: Sequence[Message]) -> dict[str, Message]:
    found: dict[str, Message] = {}
    for message in messages:
        first = found.setdefault(message.need("name"), message)
        if first is not message:
            message.fail(f"{message['name']!r} is already defined at {first.place}")
    return found


def _api_files(folder: Path, draft: Draft) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for parent, subfolders, names in os.walk(folder, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() == ".pbtxt" and path.name[0] != ".":
                yield path
            else:
                draft.lose(str(path), "Files that are hidden, or not named *.pbtxt")


def _overlay(op: Message, api: Message, draft: Draft) -> None:
    op.update({key: api[key] for key in _REPLACED if api.get(key)})
    if api.get("visibility", "DEFAULT_VISIBILITY") != "DEFAULT_VISIBILITY":
        op["visibility"] = api["visibility"]
    parts = [api.get("description_prefix"), op.get("description"), api.get("description_suffix")]
    op["description"] = "\n".join(filter(None, parts))
    for api_key, key in _ARGUMENTS.items():
        for argument in api.get(api_key, []):
            if (name := argument.need("name")) in op[key]:
                op[key][name].update({field: x for field, x in argument.items() if x})
            else:
                draft.lose(f"{op['name']}.{name}", "API definitions of arguments that the op lacks")
    if order := api.get("arg_order"):
        if sorted(order) != sorted(op["input_arg"]):
            api.fail(f"'arg_order' must name each input once: {', '.join(op['input_arg'])}")
        op["input_arg"] = {name: op["input_arg"][name] for name in order}
