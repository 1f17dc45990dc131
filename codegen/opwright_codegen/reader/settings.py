"""Reads the project file."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from opwright_codegen import model
from opwright_codegen.console.diagnostics import Location, UserError, suggestion
from opwright_codegen.languages import registry
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.kernels import read_backends
from opwright_codegen.reader.namings import read_namings
from opwright_codegen.reader.nodes import Budget, Mapping, Node, Scalar, read_file
from opwright_codegen.reader.publishing import read_publishing
from opwright_codegen.reader.site import read_site
from opwright_codegen.reader.spellings import FLAGS, is_nothing
from opwright_runtime.language import dtypes

FIRST_VERSION = "0.1.0"  # of a project that states none
PROJECT_FILES = ("opwright.yaml", "opwright.yml")
NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_.-]{0,99}"
NAME_RULE = "a project's name: an ASCII letter, then letters, digits, '_', '-' and '.'"
_SHELL_SYNTAX = re.compile(r"^~|(?<!\w)\$\w|\$[{(]|%\w+%|^\w+://")


class NoProjectError(UserError):
    """The folder has no project file."""


def identifier(name: str) -> str:
    return re.sub(r"[-.]", "_", name)


def find_project_file(folder: Path) -> Path:
    found = sorted(p for p in folder.glob("*") if p.name.lower() in PROJECT_FILES)
    if not found:
        raise NoProjectError(
            f"there is no opwright.yaml in {folder}; `opwright init` makes a project"
        )
    if len(found) > 1:
        raise UserError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0]


def read_settings(reader: Reader, path: Path) -> model.Project:
    """Give the project without its ops. Raises `UnreadableError`."""
    documents = read_file(path, path.name, reader.diagnostics, Budget())
    for extra in documents[1:]:
        if not (isinstance(extra, Scalar) and extra.is_null):
            reader.error(extra, "a project file has one YAML document")
    node = documents[0] if documents else Mapping(Location(path.name))
    reader.check_format(node)
    fields = reader.fields(node, keys.PROJECT)
    name = reader.matching(fields.get("name"), NAME_PATTERN, NAME_RULE) or "project"
    packages = {x: _package(reader, fields, x, name) for x in registry.LANGUAGES}
    output = _folder(reader, fields.get("output")) or "generated"
    written = None if is_nothing(fields.get("version")) else fields.get("version")
    version = reader.matching(written, r"[A-Za-z0-9][A-Za-z0-9.+_-]*", "a version")
    specs = _folder(reader, fields.get("specs")) or "opdefs"
    if not (path.parent / specs).is_dir():
        reader.error(fields.get("specs", node), f"there is no folder of specs called '{specs}'")
    return model.Project(
        root=path.parent,
        location=fields.get("name", node).location,
        name=name,
        version=version or FIRST_VERSION,
        description=" ".join(reader.doc(fields.get("description")).split()),
        publishing=read_publishing(reader, fields),
        site=read_site(reader, fields.get("site")),
        packages=packages,
        python_package=packages[registry.HOST],
        specs=specs,
        output=output,
        targets=_targets(reader, fields.get("targets"), node, output),
        opaque_types=_opaque_types(reader, fields.get("opaque_types")),
        namings=read_namings(reader, fields, keys.PROJECT),
        bundles_runtime=reader.choice(fields.get("runtime"), keys.RUNTIMES) == "bundled",
        pure=bool(reader.flag(fields.get("pure"))),
        backends=read_backends(reader, fields.get("backends")),
        accepted_breaks=tuple(_accepted_breaks(reader, fields.get("accepted_breaks"))),
    )


def _package(reader: Reader, fields: dict[str, Node], language: str, name: str) -> str:
    plugin = registry.LANGUAGES[language]
    key, node = plugin.package_key, fields.get(plugin.package_key.name)
    read = reader.name if key.placeholder else reader.optional_name
    is_private = language == registry.HOST and isinstance(node, Scalar) and "._" in node.text
    written = reader.module(node) if is_private else read(node, dotted=key.dotted)
    try:
        return plugin.package(written or identifier(name))
    except ValueError as error:
        if node and written:
            reader.error(node, str(error))
        return "project"


def _folder(reader: Reader, node: Node | None) -> str | None:
    if (
        isinstance(node, Scalar)
        and not node.quoted
        and (is_nothing(node) or node.text.lower() in FLAGS)
    ):
        reader.error(node, "name a folder, or leave the key out; quote a folder of this name")
        return None
    text = reader.matching(node, r"[^\0\n]+", "a folder")
    if node and text and _SHELL_SYNTAX.search(text):
        message = "'~' and variables are not expanded; give the folder relative to the project file"
        reader.error(node, message)
        return None
    if node and text and PureWindowsPath(text).anchor:
        reader.error(node, "give the folder relative to the project file")
        return None
    return text and posixpath.normpath(text.replace("\\", "/"))


def _targets(
    reader: Reader, node: Node | None, project: Node, output: str
) -> dict[str, model.TargetSettings]:
    entries: list[tuple[Node, Node | None]]
    if node is None:
        entries = [(Scalar(project.location, name), None) for name in registry.FIRST_TARGETS]
    elif isinstance(node, Mapping):
        entries = list(reader.entries(node))
    else:
        entries = [(item, None) for item in reader.words(node)]
        if is_nothing(node):
            reader.error(node, "list the targets, or leave the key out for the usual ones")
    targets = {}
    for key, value in entries:
        name = reader.matching(key, r"[A-Za-z][A-Za-z0-9_-]{0,99}", "a target's name")
        fields = reader.fields(value, keys.TARGET) if value else {}
        built_in = reader.flag(fields.get("builtin"))
        # A target of the project's own stays so when a later version has one of that name.
        is_custom = "templates" in fields and name not in registry.FIRST_TARGETS and not built_in
        if name and not is_custom and name not in registry.BUILT_IN_TARGETS:
            lack = "" if "templates" in fields else ", and has no 'templates' folder"
            hint = suggestion(name, registry.BUILT_IN_TARGETS)
            reader.error(key, f"'{name}' is not built in{lack}{hint}")
        elif built_in is False and not is_custom:
            reader.error(
                fields["builtin"], "a target of your own needs 'templates' and another name"
            )
        elif name:
            folder = _folder(reader, fields.get("output")) or posixpath.join(output, name)
            templates = _folder(reader, fields.get("templates"))
            targets[name] = model.TargetSettings(key.location, name, folder, templates, is_custom)
    return targets


def _opaque_types(reader: Reader, node: Node | None) -> dict[str, model.OpaqueType]:
    types = {}
    for key, value in reader.entries(node):
        fields = reader.fields(value, keys.OPAQUE_TYPE, key)
        python_class = reader.reference(fields.get("class")) or "builtins:object"
        if key.text in (*dtypes.ALL, *dtypes.SETS, "list", "mixed"):
            reader.error(key, f"'{key.text}' already names a type")
        elif name := reader.name(key):
            doc = reader.doc(fields.get("doc"))
            types[name] = model.OpaqueType(key.location, name, python_class, doc)
    return dict(sorted(types.items()))


def _accepted_breaks(reader: Reader, node: Node | None) -> Iterator[model.AcceptedBreak]:
    for item in reader.items(node):
        fields = reader.fields(item, keys.ACCEPTED_BREAK)
        reason = " ".join(reader.doc(fields.get("reason")).split())
        if "reason" in fields and not reason:
            reader.error(fields["reason"], "say why the break is accepted")
        ops = [reader.name(op) for op in reader.words(fields.get("op"))]
        for rule in reader.words(fields.get("rule")):
            for op in ops or [None]:
                yield model.AcceptedBreak(rule.location, reader.text(rule) or "", op, reason)
