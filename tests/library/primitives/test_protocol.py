"""Primitives reach a kernel through `using` alone. mypy checks that each backend has them all."""

import ast
from pathlib import Path

import pytest

import opwright_kernels
from opwright_kernels.primitives.protocol import Primitives

PACKAGE = Path(opwright_kernels.__file__).parent
NAMES = {name for name in vars(Primitives) if not name.startswith("_")}
REFERENCE = "opwright_kernels.primitives.numpy"


def references_used(source):
    """The names that a module takes from the reference backend."""
    nodes, modules = list(ast.walk(ast.parse(source))), set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == REFERENCE:
            modules |= {x.asname or x.name for x in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith(REFERENCE):
            yield from (x.name for x in node.names)
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield node.attr


@pytest.mark.parametrize(
    "path",
    [x for x in sorted(PACKAGE.glob("*/*.py")) if x.parent.name != "primitives"],
    ids=lambda path: f"{path.parent.name}.{path.stem}",
)
def test_no_family_calls_the_reference_in_place_of_its_backend(path):
    assert NAMES.intersection(references_used(path.read_text("utf-8"))) == set()


def test_such_a_call_would_be_found():
    source = f"from {REFERENCE} import keys\nfrom {REFERENCE}.entries import take\nkeys.find(a, b)"
    assert NAMES.intersection(references_used(source)) == {"take", "find"}
