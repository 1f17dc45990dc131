"""The few lines that a language needs in files that are otherwise the author's."""

from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.model import Project
from opwright_codegen.writer.changes import Changes
from opwright_codegen.writer.trees import replace_file


def plan_marks(project: Project, changes: Changes) -> None:
    for name in LANGUAGES.keys() & project.targets.keys():
        for path, edit in LANGUAGES[name].edits(project).items():
            if not (project.root / path).is_file():
                changes.refusals.append(
                    f"{path}: error: there is no such file; in place, the 'output' of the "
                    f"target '{name}' must be the folder that holds your package"
                )
            elif (edited := edit(found := (project.root / path).read_bytes())) != found:
                changes.marked[path] = edited


def write_marks(project: Project, changes: Changes) -> None:
    """After the generated files, which those lines import."""
    for path, data in changes.marked.items():
        replace_file((project.root / path).resolve(), data, keep_mode=True)
        print(f"{path} now ends with the lines marked 'Added by opwright'")
