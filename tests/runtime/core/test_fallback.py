"""With `fallback`, a tight spec takes no kind of array from Python's callers."""

import enum
import inspect
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies

from opwright_runtime._core.originals import _bind

SETTINGS = "python: {top: true, fallback: true, errors: unchanged, scalars: numpy}"
SPEC = """
    ops:
      Cumulate:
        summary: S.
        python: {signature: "(x, axis, mode)"}
        types: {T: [float32, float64]}
        inputs: {x: {type: T, shape: "(_, *_)"}}
        attrs:
          axis: {type: axis(x), default: 0}
          mode: {type: string, one_of: [sum, max], default: sum}
        outputs: {y: {type: T, shape: shape(x)}}
        kernel: fallback_kernels:cumulate
      Pick:
        summary: S.
        python: {signature: "(places, table, *, out)"}
        inputs:
          table: {type: float64, shape: (n)}
          ids: {type: int64, shape: (k), values: [index(n)], python: {name: places}}
        outputs: {y: {type: float64, shape: (k)}}
        kernel: fallback_kernels:pick
      Shift:
        summary: S.
        types: {T: [uint8, float32]}
        inputs: {x: {type: T}, by: {type: T, shape: ()}}
        outputs: {y: {type: T, shape: shape(x)}}
        kernel: fallback_kernels:shift
      Note:
        summary: S.
        python: {signature: "(x, sizes, seed, scale, tag)"}
        inputs: {x: {type: float64, shape: (n)}}
        attrs:
          sizes: {type: list(int), default: [1]}
          seed: {type: int, default: 0}
          scale: {type: float, default: 1.0}
          tag: {type: string, default: a}
        outputs: {y: {type: float64, shape: (n)}}
        gradient: numpy:positive
        kernel: fallback_kernels:note
      Scale:
        summary: S.
        python: {signature: "(x, by, times)"}
        types: {T: [uint8, float32]}
        inputs: {x: {type: T}}
        attrs:
          by: {type: list(float), default: [], values: [above(0)]}
          times: {type: int, default: 1, one_of: [1, 2]}
        outputs: {y: {type: T, shape: shape(x)}}
        kernel: fallback_kernels:scale
      Stretch:
        summary: S.
        elementwise: true
        inputs: {x: {type: float32}}
        attrs: {times: {type: float}}
        outputs: {y: {type: float32}}
        gradient: numpy:positive
        kernel: fallback_kernels:scale
      Strict:
        summary: S.
        python: {fallback: false}
        inputs: {x: {type: float64}}
        outputs: {y: {type: float64}}
        kernel: numpy:negative
"""
KERNELS = """
    import warnings
    import numpy as np

    seen = []

    def cumulate(x, axis=0, mode="sum", **old):
        seen.append(x)
        if old:
            warnings.warn("dim is now axis", DeprecationWarning, stacklevel=2)
        if len(x) == 7:
            raise TypeError("seven")
        x = x.ravel() if axis is None else x
        return (np.add if mode == "sum" else np.maximum).accumulate(x, old.get("dim", axis or 0))

    def pick(table, ids):
        return table[ids]

    def note(x, sizes=(1,), seed=0, scale=1.0, tag="a"):
        seen.append({"sizes": tuple(sizes), "seed": seed, "scale": scale, "tag": tag})
        return x

    def scale(x, by=(), times=1):
        return (x * by[0] if len(by) else x) * times

    def shift(x, by):
        return np.add(x, by, dtype=None if np.abs(by) < 256 else np.int64)
"""


class Subclass(np.ndarray):
    pass


KINDS = {
    "masked": lambda x: np.ma.masked_equal(x, 1),
    "subclass": lambda x: x.view(Subclass),
    "durations": lambda x: x.astype("m8[s]"),
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "int8": lambda x: x.astype(np.int8),
    "list of ints": lambda x: x.astype(int).tolist(),
    "objects": lambda x: x.astype(object),
}
if np.dtype(np.longdouble) != np.float64:  # On Windows they are one.
    KINDS["long double"] = lambda x: x.astype(np.longdouble)


@given(kind=strategies.sampled_from(list(KINDS)), rows=strategies.integers(1, 4))
def test_a_call_that_is_not_covered_reaches_the_original_untouched(own_package, kind, rows):
    package, kernels = own_package
    plain = np.arange(rows * 2.0).reshape(rows, 2)
    x = KINDS[kind](plain)
    for _ in range(2):
        package.cumulate(plain, 1)
        assert not kernels.seen[-1].flags.writeable
        result = package.cumulate(x, 1)
        assert kernels.seen[-1] is x
        assert repr(result) == repr(kernels.cumulate(x, 1))


def test_a_table_and_a_tensor_reach_the_original(own_package):
    package, kernels = own_package
    pandas, torch = pytest.importorskip("pandas"), pytest.importorskip("torch")
    series = pandas.Series([1.0, 2.0], index=["a", "b"])
    assert package.cumulate(series).to_dict() == {"a": 1, "b": 3}
    tensor = torch.ones(2)
    with warnings.catch_warnings(action="ignore"):
        package.cumulate(tensor)
    assert kernels.seen[-1] is tensor


@pytest.mark.parametrize("kind", ["plain", *KINDS])
def test_a_broken_rule_is_refused_for_any_kind_of_array(own_package, kind):
    package, _ = own_package
    make = KINDS.get(kind, np.array)
    with pytest.raises(ValueError, match="Cumulate: axis is 2"):
        package.cumulate(make(np.ones((2, 2))), axis=2)
    with pytest.raises(ValueError, match="Cumulate: mode is 'min'"):
        package.cumulate(make(np.ones((2, 2))), mode="min")
    with pytest.raises(ValueError, match="Pick: table has shape"):
        package.pick(np.array([0]), make(np.ones((2, 2))))
    with pytest.raises(ValueError, match=r"Pick: ids\[0\] is -1"):
        package.pick(np.array([-1], np.int16), make(np.ones(2)))


def test_a_masked_value_breaks_no_rule(own_package):
    ids = np.ma.masked_equal([0, -1], -1)
    assert own_package[0].pick(ids, np.arange(2.0))[0] == 0


def test_an_attr_of_another_kind_and_an_old_keyword_reach_the_original(own_package):
    package, x = own_package[0], np.ones((2, 2))
    assert package.cumulate(x, None).tolist() == [1, 2, 3, 4]
    with pytest.warns(DeprecationWarning, match="dim is now axis") as caught:
        assert package.cumulate(x, dim=1).tolist() == [[1, 2], [1, 2]]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("seed", 2**100),
        ("seed", np.uint64(2**63)),
        ("seed", np.int64(3)),
        ("scale", np.float64(2)),
        ("scale", np.float32(2)),
        ("scale", np.array(2.0)),
        ("scale", 2**53 + 1),
        ("scale", Fraction(1, 3)),
        ("tag", b"a"),
        ("tag", enum.StrEnum("Tag", "a").a),
    ],
)
def test_an_attr_that_would_be_changed_reaches_the_original(own_package, name, value):
    package, kernels = own_package
    package.note(np.ones(1))
    package.note(np.ones(1), **{name: value})
    assert kernels.seen[-1][name] is value
    with pytest.raises(ValueError, match="Note: x has shape"):
        package.note(np.ones(()), **{name: value})


def test_a_numpy_number_still_widens_the_result_and_keeps_the_rules(own_package):
    scale, large, bytes_ = own_package[0].scale, np.float32([2.0**100]), np.uint8([200])
    assert scale(large, (1.0,)).dtype == np.float32
    for by in (np.array([2.0**100]), [np.float64(2.0**100)], (np.float64(2.0**100),)):
        assert scale(large, by).tolist() == [2.0**200]
    assert scale(bytes_, times=2).tolist() == [144]
    assert scale(bytes_, times=np.int64(2)).tolist() == [400]
    with pytest.raises(ValueError, match="Scale: times is 3"):
        scale(bytes_, times=np.int64(3))
    with pytest.raises(ValueError, match=r"Scale: by\[0\] is -1"):
        scale(large, np.array([-1.0]))


@pytest.mark.parametrize("library", ["torch", "jax.numpy", "dask.array"])
def test_a_numpy_number_leaves_another_librarys_array_with_the_op(own_package, library):
    module = pytest.importorskip(library)
    x = module.ones(1, dtype=module.float32)
    for times in (2.0, np.float64(2), np.int64(2)):
        result = own_package[0].stretch(x, times)
        assert (type(result), result.dtype) == (type(x), x.dtype)
        assert np.asarray(result).tolist() == [2]


def test_a_numpy_number_does_not_take_a_tensor_from_an_op_with_a_gradient(own_package):
    torch = pytest.importorskip("torch")
    x = torch.ones(1, dtype=torch.float64, requires_grad=True)
    assert own_package[0].note(x, scale=np.float64(2)).grad_fn


@pytest.mark.parametrize("kind", ["plain", "masked", "int8"])
def test_an_iterator_is_left_for_the_original_to_read(own_package, kind):
    package, kernels = own_package
    package.note(KINDS.get(kind, np.array)(np.ones(1)), sizes=iter([2, 3]))
    assert kernels.seen[-1]["sizes"] == (2, 3)


def test_an_attr_that_no_rule_reads_excuses_no_broken_rule(own_package):
    with pytest.raises(ValueError, match="Note: x has shape"):
        own_package[0].note(np.ones(()), seed=np.random.default_rng(0))


def test_a_dask_array_that_the_op_cannot_take_reaches_the_original(own_package):
    lazy = pytest.importorskip("dask.array").ones(2)
    assert own_package[0].note(lazy) is lazy


def test_a_further_keyword_may_have_the_name_of_a_positional_parameter():
    signature = inspect.signature(lambda x, k=None, /, **options: None)
    assert _bind(signature, (0,), {"k": 1}) == {"x": 0, "k": None, "options": {"k": 1}}


def test_a_kernel_that_fails_is_not_run_again(own_package):
    package, kernels = own_package
    count = len(kernels.seen)
    with pytest.raises(TypeError, match=r"^seven$"):
        package.cumulate(np.ones(7))
    assert len(kernels.seen) == count + 1


def test_the_original_is_called_as_the_spec_says_if_its_parameters_differ(own_package):
    package, table, out = own_package[0], np.arange(3, dtype=np.float32), np.empty(1)
    assert package.pick(np.array([2]), table).dtype == np.float32
    assert package.pick(table=table, places=np.array([2]), out=out) is out
    assert out.tolist() == [2]
    assert list(inspect.signature(package.pick).parameters) == ["places", "table", "out"]


def test_a_scalar_that_does_not_fit_goes_to_the_original(own_package):
    package, x = own_package[0], np.ones(1, np.uint8)
    assert [package.shift(x, by).dtype for by in (1, 1, 300)] == ["uint8", "uint8", "int64"]


def test_other_callers_still_get_the_specs_refusal(own_package):
    package, x = own_package[0], np.ones(2, np.int8)
    with pytest.raises(TypeError, match="Strict"):
        package.strict(x)
    with pytest.raises(TypeError, match="Cumulate"):
        package._ops.Cumulate.run({"x": x}, {})
