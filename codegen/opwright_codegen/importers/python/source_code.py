"""Tells what a module's source spells from what the module computed when it was imported.

Only the former may be written down. The latter may be a secret from the author's environment, and
is in any case not what another machine would compute.
"""

import ast
import functools
import inspect
import linecache
import re
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from opwright_codegen.importers.python.expressions import USUAL_NAMES, UnknownError, evaluate
from opwright_codegen.packaging.hatch_build import Privacy

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_WORD = re.compile(r"\w+")
_INNER = ("__wrapped__", "__func__", "func", "pyfunc", "py_func")
_MAX_LAYERS = 50
# Those of C and pybind11, Cython, NumPy, nanobind and f2py.
_COMPILED_CLASSES = {"builtin_function_or_method", "cython_function_or_method", "ufunc"}
_COMPILED_CLASSES |= {"fused_cython_function", "nb_func", "fortran"}


class Vocabulary:
    """The words in the source files of some packages, private files aside."""

    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages

    def spells(self, text: str) -> bool:
        return self._words.issuperset(_WORD.findall(text))

    def redacted(self, text: str) -> str:
        """A docstring may be put together from parts. `...` stands for what was computed."""

        def line(whole: str) -> str:
            if self.spells(whole) or whole.strip() in self._borrowed_lines:
                return whole
            return re.sub(r"\S+", lambda x: x[0] if self.spells(x[0]) else "...", whole)

        return "\n".join(map(line, text.split("\n")))

    @functools.cached_property
    def _words(self) -> set[str]:
        words: set[str] = set()
        for package in self._packages:
            for text in _public_texts(package):
                words.update(_WORD.findall(text), _WORD.findall(re.sub(r"\\[nrt]", " ", text)))
                # A string may also spell its letters as escapes, or be written in pieces.
                if "\\u" in text or "\\x" in text or "\\\n" in text:
                    words.update(_WORD.findall(" ".join(_strings(text))))
        return words

    @functools.cached_property
    def _borrowed_lines(self) -> set[str]:
        """Those of installed libraries and of compiled functions, whose docs others may repeat."""
        texts = [*(_text(x) for x in _loaded_files("") if _is_installed(x)), *_compiled_docs()]
        return {line.strip().strip('"') for text in texts for line in text.split("\n")}


def is_compiled(function: object) -> bool:
    """Its docstring is then a text in the binary."""
    return type(function).__name__ in _COMPILED_CLASSES


def _compiled_docs() -> Iterator[str]:
    for module in list(sys.modules.values()):
        values = list(getattr(module, "__dict__", {}).values())
        yield from (x.__doc__ or "" for x in values if is_compiled(x))


def _loaded_files(package: str) -> Iterator[Path]:
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if package in ("", name.partition(".")[0]) and str(file).endswith(".py"):
            yield Path(str(file))


def _is_installed(file: Path) -> bool:
    is_standard = file.is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def _public_texts(package: str) -> Iterator[str]:
    files = sorted(_loaded_files(package), key=lambda x: len(x.parts))
    privacy = Privacy(files[0].parent) if files and not _is_installed(files[0]) else None
    for file in files:
        is_inside = len(files) > 1 and file.is_relative_to(files[0].parent)
        if not (privacy and is_inside and privacy.reason(str(file.relative_to(files[0].parent)))):
            yield _text(file)


def _text(file: Path | str) -> str:
    return "".join(linecache.getlines(str(file)))


def _strings(text: str) -> list[str]:
    with suppress(SyntaxError, ValueError):
        constants = (x.value for x in ast.walk(ast.parse(text)) if isinstance(x, ast.Constant))
        return [x for x in constants if isinstance(x, str)]
    return []


def layers(function: Callable[..., Any]) -> list[FunctionType]:
    """The Python functions that a call goes through, from the outermost decorator inwards."""
    found: list[Any] = []
    layer: Any = function
    while layer is not None and not any(layer is x for x in found) and len(found) < _MAX_LAYERS:
        found.append(layer)
        layer = next(filter(callable, (getattr(layer, x, None) for x in _INNER)), None)
    return [x for x in (*found, type(found[-1]).__call__) if inspect.isfunction(x)]


def definition_of(function: FunctionType) -> Definition | None:
    code = function.__code__
    return _parsed(code.co_filename)[0].get((code.co_name, code.co_firstlineno))


def spelled_defaults(function: Callable[..., Any]) -> set[tuple[str, str]]:
    """Each parameter whose default the source spells, with the `repr` of that default."""
    spelled = set()
    for layer in layers(function):
        if definition := definition_of(layer):
            constants = _parsed(layer.__code__.co_filename)[1]
            for name, node in _defaults(definition.args):
                with suppress(UnknownError):
                    spelled.add((name, repr(evaluate(node, constants))))
    return spelled


def _defaults(arguments: ast.arguments) -> Iterator[tuple[str, ast.expr]]:
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs: list[tuple[ast.arg, ast.expr | None]] = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return ((x.arg, default) for x, default in pairs if default)


@functools.cache
def _parsed(file: str) -> tuple[dict[tuple[str, int], Definition], dict[str, Any]]:
    """A file's functions by name and first line, and the constants that it assigns only once."""
    try:
        tree = ast.parse(_text(file))
    except (SyntaxError, ValueError):
        return {}, {}
    definitions: dict[tuple[str, int], Definition] = {}
    assignments: Counter[str] = Counter()
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            definitions["<lambda>", node.lineno] = node
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            definitions[node.name, min(x.lineno for x in [node, *node.decorator_list])] = node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assignments[node.id] += 1
        elif isinstance(node, ast.alias):
            assignments[node.asname or node.name] += 1
    constants = dict(USUAL_NAMES)
    for statement in tree.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ) if assignments[name] == 1:
                with suppress(UnknownError):
                    constants[name] = evaluate(value, constants)
    return definitions, constants
