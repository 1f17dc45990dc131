"""`opwright test` on kernels that act as compiled ones do."""

import pytest

from generator.testing.test_command import failures
from support import opwright, write_project

KERNELS = """
import numpy as np

def cython(x, w):
    if not x.flags.writeable:
        raise ValueError("buffer source array is read-only")
    if not x.flags.c_contiguous:
        raise ValueError("ndarray is not C-contiguous")
    return x * w

def nanobind(x, w):
    if not w.flags.writeable:
        raise TypeError("incompatible function arguments")
    return x * w

def fortran(x, w):
    if not x.flags.f_contiguous:
        raise ValueError("expected a Fortran array")
    return x * w

def pointer(x, w):
    return x.ravel("K").reshape(x.shape) * w

def writes(x, w):
    x *= w
    return x.copy()

def fills(x, w, y):
    np.multiply(x, w, out=y)

def split(x):
    return [row[row > 0] for row in x if row.any()]

def factor(x):
    assert np.isfinite(x).all()
    return x

def named(x, kind):
    if kind != "haar":
        raise ValueError("no such kind")
    return x[1:]

def known(x, kind):
    return x
"""
PRODUCT = """
  {name}:
    summary: S.
    python: {{errors: {errors}}}
    inputs:
      x: {{type: float64, shape: "(m, n)", needs: [{needs}]}}
      w: {{type: float64, shape: (n)}}
    outputs: {{y: {{type: float64, shape: "(m, n)"}}}}
    kernel: "demo_kernels:{kernel}"
"""
OTHERS = """
  Shown:
    summary: S.
    inputs: {x: {type: float64}, w: {type: float64, shape: ()}}
    outputs: {y: {type: float64}}
    kernel: demo_kernels:nanobind
    examples: [{args: {x: [1.0], w: 2.0}, outputs: {y: [2.0]}}]
  Split:
    summary: S.
    inputs: {x: {type: float64, shape: "(m, n)"}}
    outputs: {ys: {type: list(float64), length: _, shape: (_k)}}
    kernel: demo_kernels:split
  Finite:
    summary: S.
    inputs: {x: {type: float, values: [finite]}}
    outputs: {y: {type: float, shape: shape(x)}}
    kernel: demo_kernels:factor
  Named:
    summary: S.
    inputs: {x: {type: float64, shape: (n)}}
    attrs: {kind: {type: string}}
    outputs: {y: {type: float64, shape: (n)}}
    kernel: demo_kernels:named
  Known:
    summary: S.
    inputs: {x: {type: float64}}
    attrs: {kind: {type: string, default: haar}}
    outputs: {y: {type: float64}}
    kernel: demo_kernels:known
"""


def product(name, kernel, needs="", errors="wrapped"):
    return PRODUCT.format(name=name, kernel=kernel, needs=needs, errors=errors)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    ops = [
        product("Cython", "cython"),
        product("CythonDeclared", "cython", "writable, contiguous"),
        product("Nanobind", "nanobind", errors="unchanged"),
        product("Fortran", "fortran"),
        product("Pointer", "pointer"),
        product("Writes", "writes"),
        product("WritesDeclared", "writes", "writable"),
        product("WritesToCopies", "writes", "writable, fortran"),
        product("Fills", "fills(x, w, y)"),
    ]
    spec = "".join(["ops:", *ops, OTHERS])
    folder = write_project(
        tmp_path_factory.mktemp("needs"), spec, KERNELS, settings="targets: [python]"
    )
    return opwright("test", "--cases", "30", "--extremes", cwd=folder)


@pytest.mark.parametrize(
    ("op", "suggestion"),
    [
        ("Cython", "'needs: [writable, contiguous]' for x."),
        ("Nanobind", "'needs: [writable]' for w."),
        ("Shown", "'needs: [writable]' for w."),
        ("Fortran", "'needs: [fortran]' for x."),
        ("Pointer", "'needs: [contiguous]' for x."),
    ],
)
def test_the_fewest_needs_are_suggested(done, op, suggestion):
    assert f"if the spec says {suggestion}" in failures(done)[op]
    assert "reference" not in failures(done)[op]


def test_a_kernel_that_writes_fails_whatever_it_needs(done):
    found = failures(done)
    assert "declare 'reference: true'" in found["Writes"]
    assert "the kernel changes its input" in found["WritesDeclared"]
    assert "the kernel changes its input" in found["WritesToCopies"]
    assert not [op for op in found if op.startswith("Writes") and "passes" in found[op]]


def test_sound_kernels_pass(done):
    assert done.stdout.endswith("5 passed, 9 failed\n")
    assert not {"CythonDeclared", "Fills", "Split", "Finite", "Known"} & failures(done).keys()


def test_a_string_takes_the_values_that_other_ops_give_it(done):
    assert 'kind="haar"' in failures(done)["Named"]
