"""A compiled kernel needs no wrapper: it gets the memory that it needs, and outputs to fill."""

import numpy as np
import pytest
from hypothesis import given, strategies

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_runtime._core.errors import KernelError
from support import write_project

SETTINGS = "python: {top: true}"
SPEC = """
    ops:
      $Name:
        family:
          - {Name: Writable, needs: writable}
          - {Name: Contiguous, needs: Contiguous}
          - {Name: Fortran, needs: fortran}
        summary: S.
        inputs: {x: {type: float64, needs: $needs}}
        outputs: {y: {type: float64, shape: shape(x)}}
        kernel: buffers_kernels:same
      Total:
        summary: S.
        inputs: {xs: {type: list(float64), needs: [writable, contiguous]}}
        outputs: {y: {type: float64, shape: ()}}
        kernel: buffers_kernels:total
      Double:
        summary: S.
        inputs: {x: {type: float64, reference: true, needs: [contiguous]}}
        kernel: buffers_kernels:double
      Forgetful:
        summary: S.
        inputs: {x: {type: float64, reference: true}}
        kernel: numpy:negative
      Steps:
        summary: S.
        python: {signature: "(x, *, out)"}
        types: {T: [float32, float64]}
        inputs: {x: {type: T, shape: (n)}}
        outputs: {y: {type: T, shape: (n - 1)}}
        kernel: buffers_kernels:steps(x, y)
      Ends:
        summary: S.
        python: {signature: "(x, *, out)"}
        inputs: {x: {type: int64, shape: "(n, _)"}}
        outputs:
          first: {type: int64, shape: (n)}
          odd: {type: int64, shape: (k)}
          last: {type: int64, shape: (n)}
        kernel: buffers_kernels:ends(last, x, first=first)
      Count:
        summary: S.
        inputs: {x: {type: bool}}
        outputs: {count: {type: int64, shape: ()}}
        kernel: {numpy: "numpy:sum", numba: "buffers_kernels:count(x, count)"}
      Weigh:
        summary: S.
        python: {signature: "(x, w, *, out)"}
        inputs: {x: {type: float64, shape: (n)}}
        attrs: {w: {type: tensor}}
        outputs: {y: {type: float64, shape: (n)}}
        kernel: numpy:multiply(x, w, y)
      Add:
        summary: S.
        python: {signature: "(l, other, *, out)"}
        elementwise: true
        inputs: {l: {type: float64}, other: {type: float64}}
        outputs: {y: {type: float64}}
        kernel: numpy:add(l, other, y)
      Clear:
        summary: S.
        inputs: {all: {type: list(float64), reference: true}}
        kernel: buffers_kernels:clear
      Pyramid:
        summary: S.
        inputs: {x: {type: float64, shape: (n)}}
        attrs: {slip: {type: int, default: 0}}
        outputs:
          parts: {type: list(float64), length: levels, shape: (_)}
          sizes: {type: int64, shape: (levels)}
        kernel: buffers_kernels:pyramid
"""
KERNELS = """
    import ctypes
    import numpy as np

    seen = []

    def as_c_array(x):
        return (ctypes.c_double * x.size).from_buffer(x)

    def same(x):
        seen.append(x)
        return x

    def total(xs):
        return sum((value for x in xs for value in as_c_array(x)), 0.0)

    def double(x):
        values = as_c_array(x)
        values[:] = [2 * value for value in values]
        return x

    def steps(x, y):
        seen.append(y)
        y += x[1:]
        y -= x[:-1]
        return 0

    def ends(last, x, first):
        first[:], last[:] = x[:, 0], x[:, -1]
        return x[x % 2 == 1]

    def count(x, count):
        count += x.sum()

    def clear(arrays):
        for array in arrays:
            array.fill(0)

    def pyramid(x, slip):
        parts = [x[:: 2**level] for level in range(len(x).bit_length())]
        return parts, [len(part) for part in parts] + [0] * slip
"""
LAYOUTS = {
    "plain": lambda x: x,
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "unaligned": lambda x: np.frombuffer(bytearray(b"." + x.tobytes()), offset=1).reshape(x.shape),
}
FLAGS = {"writable": "WRITEABLE", "contiguous": "C_CONTIGUOUS", "fortran": "F_CONTIGUOUS"}


@given(
    need=strategies.sampled_from(list(FLAGS)),
    layout=strategies.sampled_from(list(LAYOUTS)),
    is_locked=strategies.booleans(),
    shape=strategies.tuples(strategies.integers(1, 3), strategies.integers(1, 3)),
)
def test_an_input_is_copied_only_if_it_must_be(own_package, need, layout, is_locked, shape):
    package, kernels = own_package
    x = LAYOUTS[layout](np.random.default_rng(0).random(shape))
    x.setflags(write=not is_locked)
    result = getattr(package, need)(x)
    passed = kernels.seen[-1]
    assert passed.flags[FLAGS[need]]
    assert passed.flags.aligned
    assert np.shares_memory(passed, x) == (x.flags[FLAGS[need]] and x.flags.aligned)
    assert result.tolist() == x.tolist()
    assert not np.shares_memory(result, x)
    if need != "writable" and np.shares_memory(passed, x):
        assert not passed.flags.writeable


def test_each_item_of_a_list_gets_what_is_needed(own_package):
    package, _ = own_package
    for _ in range(2):
        assert package.total([np.broadcast_to(1.0, 3), np.arange(6.0)[::2]]) == 9


def test_a_reference_is_copied_back_and_may_be_returned(own_package):
    package, _ = own_package
    x = np.arange(4.0)
    assert package.double(x[::2]) is None
    assert package.double(x) is None
    assert x.tolist() == [0, 2, 8, 6]


def test_an_in_place_kernel_may_not_return_a_new_array(own_package):
    with pytest.raises(KernelError, match="has 0 outputs"):
        own_package[0].forgetful(np.ones(2))


@pytest.mark.parametrize("as_argument", [np.array, list])
def test_a_kernel_fills_zeros_or_the_callers_out(own_package, as_argument):
    package, kernels = own_package
    x, out = as_argument([1.0, 4, 9]), np.full(2, 7.0)
    for _ in range(2):
        assert package.steps(np.array(x)).tolist() == [3, 5]
        assert package.steps(np.array(x), out=out) is out is kernels.seen[-1]
        assert out.tolist() == [3, 5]


@pytest.mark.parametrize(
    "make_out", [lambda x: x[:2], lambda x: np.ones(4)[::2], lambda x: np.ones(2, np.float32)]
)
def test_an_out_that_cannot_be_filled_gets_a_copy(own_package, make_out):
    x = np.array([1.0, 4, 9])
    out = make_out(x)
    assert own_package[0].steps(x, out=out) is out
    assert out.tolist() == [3, 5]


def test_a_refused_call_leaves_out_alone(own_package):
    out = np.full(2, 7.0)
    for x in (np.ones(4), np.ones((3, 1)), np.ones(0)):
        with pytest.raises(ValueError, match="Steps"):
            own_package[0].steps(x, out=out)
    assert out.tolist() == [7, 7]


def test_one_refused_out_leaves_the_others_alone(own_package):
    first, x = np.full(2, 7), np.arange(6).reshape(2, 3)
    for others in [(None, np.empty(5, np.int64)), (np.empty(5, np.int64), None)]:
        with pytest.raises(ValueError, match="Ends: out has shape"):
            own_package[0].ends(x, out=(first, *others))
    assert first.tolist() == [7, 7]


def test_out_may_be_an_attrs_array(own_package):
    w = np.full(2, 3.0)
    assert own_package[0].weigh(np.full(2, 2.0), w, out=w).tolist() == [6, 6]


def test_an_elementwise_kernel_fills_the_shape_that_its_inputs_broadcast_to(own_package):
    add, column = own_package[0].add, np.ones((2, 1))
    for _ in range(2):
        assert add(column, np.arange(2.0)).tolist() == [[1, 2], [1, 2]]
        assert add(column, 1, out=np.empty((2, 2))).tolist() == [[2, 2], [2, 2]]


def test_an_argument_may_have_the_name_of_a_builtin_that_the_checks_call(own_package):
    x = np.ones(1)
    own_package[0].clear([x])
    assert x.tolist() == [0]


def test_a_kernel_may_fill_some_outputs_and_return_the_others(own_package):
    package, x, out = own_package[0], np.arange(6).reshape(2, 3), np.empty(2, np.int64)
    assert [y.tolist() for y in package.ends(x)] == [[0, 3], [1, 3, 5], [2, 5]]
    assert package.ends(x, out=(None, None, out)).last is out
    assert out.tolist() == [2, 5]


@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_one_backends_kernel_may_fill_what_anothers_returns(own_package, backend):
    op = own_package[0]._ops.Count.on(backend)
    assert [op.call(np.ones(n, bool)).tolist() for n in (2, 3)] == [2, 3]


def test_a_lists_length_may_depend_on_the_data(own_package):
    package, _ = own_package
    assert [len(package.pyramid(np.ones(n)).parts) for n in (1, 4, 9)] == [1, 3, 4]
    with pytest.raises(KernelError, match="the length of parts"):
        package.pyramid(np.ones(4), slip=1)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ("needs: [dense]", "type: int8, shape: ()", "writable, contiguous or fortran"),
        ("needs: [contiguous, fortran]", "type: int8, shape: ()", "cannot go with 'fortran'"),
        ("shape: (n)", "type: int8", "it needs a 'shape'"),
        ("shape: (n)", "type: int8, shape: (m)", "nothing gives 'm' before the kernel runs"),
        ("shape: (n)", "type: int8, shape: (_)", "nothing gives '_' before the kernel runs"),
        ("shape: (n)", "type: float, shape: (n)", "must say which dtype"),
        ("shape: (n)", "type: int8, shape: (n), optional: true", "which is always there"),
    ],
)
def test_what_cannot_be_given_is_a_mistake_in_the_spec(tmp_path, x, y, message):
    spec = f"""
        ops:
          A:
            summary: S.
            inputs: {{x: {{type: int8, {x}}}}}
            outputs: {{y: {{{y}}}}}
            kernel: demo_kernels:a(x, y)
    """
    with pytest.raises(UserError, match=message):
        pipeline.load(write_project(tmp_path, spec))
