"""`opwright.torch_scatter` against plain PyTorch."""

import doctest
import functools
import importlib
import inspect
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright

pytestmark = pytest.mark.usefixtures("reference_backend")
DTYPES = ["float64", "float32", "bfloat16", "float16", "int64", "int32"]
TORCH_NAMES = {"sum": "sum", "mul": "prod", "mean": "mean", "min": "amin", "max": "amax"}
shapes = st.lists(st.sampled_from([3, 2, 4, 1, 0]), min_size=1, max_size=3)
seeds = st.integers(0, 2**31)
few = settings(max_examples=25)


@pytest.fixture(scope="module")
def ts(torch):
    return importlib.import_module("opwright.torch_scatter")


def values(torch, shape, dtype):
    """Small, with many ties, in strides that are not C's."""
    drawn = torch.randint(-2, 3, list(shape)[::-1]).to(getattr(torch, dtype))
    return drawn.permute(*reversed(range(len(shape)))).requires_grad_("float" in dtype)


def draw_index(torch, draw, shape, dim, size):
    """An index in any of the forms that broadcast, and the same in full."""
    rank = draw(st.integers(1, len(shape)))
    if rank == 1:
        index = torch.randint(size, (shape[dim],))
        sizes = [n if d == dim % len(shape) else 1 for d, n in enumerate(shape)]
    else:
        sizes = [draw(st.sampled_from([n, n, 1])) for n in shape[:rank]]
        index = torch.randint(size, sizes)
        sizes += [1] * (len(shape) - rank)
    full = index.view(sizes).expand(shape)
    return draw(st.sampled_from([index, index, full])), full


def resized(shape, dim, size):
    return [size if d == dim % len(shape) else n for d, n in enumerate(shape)]


def plain(torch, src, index, dim, size, reduce, out=None, rounding="floor"):
    """The values in float64, and for an extreme its first position."""
    src, length = src.double(), src.shape[dim]
    blank = src.new_zeros(resized(src.shape, dim, size))
    start = blank + (reduce == "mul") if out is None else out.double()
    if reduce == "mean":
        counts = blank.scatter_add(dim, index, torch.ones_like(src)).clamp(min=1)
        return start.scatter_add(dim, index, src).div(counts, rounding_mode=rounding), None
    result = start.scatter_reduce(
        dim, index, src, TORCH_NAMES[reduce], include_self=out is not None
    )
    if reduce in ("sum", "mul"):
        return result, None
    wins = src == result.gather(dim, index)
    if out is not None:
        wins &= src != start.gather(dim, index)
    places = torch.ones_like(index).cumsum(dim) - 1
    arg = (blank.long() + length).scatter_reduce(dim, index, places.where(wins, length), "amin")
    padded = torch.cat([src, src.new_zeros(resized(src.shape, dim, 1))], dim)
    return padded.gather(dim, arg).where(arg < length, start), arg


def assert_matches(torch, got, want, variables):
    got, got_arg = got if isinstance(got, tuple) else (got, None)
    want, want_arg = want if isinstance(want, tuple) else (want, None)
    torch.testing.assert_close(got, want.to(variables[0].dtype))
    torch.testing.assert_close(got_arg, want_arg)
    if variables[0].dtype == torch.float64:
        upstream = torch.randn_like(got)
        ours, theirs = (
            torch.autograd.grad(x, variables, upstream, materialize_grads=True) for x in (got, want)
        )
        torch.testing.assert_close(ours, theirs)


def call_and_compare(torch, function, model, src, out):
    """Both take `out`, or None."""
    written = None if out is None else out.clone()
    got = function(written)
    result = got[0] if isinstance(got, tuple) else got
    assert result.is_contiguous() if out is None else result is written
    assert_matches(torch, got, model(out), [src] if out is None else [src, out])


@pytest.mark.slow
@pytest.mark.parametrize("reduce", TORCH_NAMES)
@few
@given(seeds, shapes, st.sampled_from(DTYPES[:1] * 3 + DTYPES), st.booleans(), st.data())
def test_scatter(torch, ts, reduce, seed, shape, dtype, has_out, data):
    torch.manual_seed(seed)
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    src, (index, full) = values(torch, shape, dtype), draw_index(torch, data.draw, shape, dim, 3)
    out = values(torch, resized(shape, dim, 4), dtype) if has_out else None
    function, rounding = getattr(ts, f"scatter_{reduce}"), "floor" if "int" in dtype else None
    call_and_compare(
        torch,
        lambda out: function(src, index, dim, out, 4),
        lambda out: plain(torch, src, full, dim, 4, reduce, out, rounding),
        src,
        out,
    )
    size = int(index.max()) + 1 if full.numel() else 0
    want = plain(torch, src, full, dim, size, reduce, None, rounding)[0].to(src.dtype)
    got = ts.scatter(src.detach(), index, dim, reduce=reduce)
    torch.testing.assert_close(got, want)


def draw_pointers(torch, draw, shape, size):
    """Pointers that may leave out both ends, and each position's segment: `size` for none."""
    dim = draw(st.integers(0, len(shape) - 1))
    lanes = [draw(st.sampled_from([n, n, 1])) for n in shape[:dim]]
    indptr = torch.randint(shape[dim] + 1, (*lanes, size + 1)).sort().values
    index = (torch.arange(shape[dim])[:, None] >= indptr[..., None, :]).sum(-1) - 1
    index = index.masked_fill(index < 0, size)
    return dim, indptr, index, index.view(*index.shape, *[1] * len(shape[dim + 1 :])).expand(shape)


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@few
@given(seeds, shapes, st.sampled_from(DTYPES[:1] * 3 + DTYPES), st.booleans(), st.data())
def test_segments(torch, ts, reduce, seed, shape, dtype, has_out, data):
    torch.manual_seed(seed)
    src, size = values(torch, shape, dtype), data.draw(st.sampled_from([3, 1, 0]))
    dim, indptr, index, full = draw_pointers(torch, data.draw, shape, size)
    out = values(torch, resized(shape, dim, size + 1), dtype) if has_out else None

    def model(out):
        rounding = "trunc" if "int" in dtype else None
        return plain(torch, src, full, dim, size + 1, reduce, out, rounding)

    coo, csr = (getattr(ts, f"segment_{reduce}_{form}") for form in ("coo", "csr"))
    call_and_compare(torch, lambda out: coo(src, index, out, size + 1), model, src, out)
    call_and_compare(
        torch,
        lambda out: csr(src, indptr, out),
        lambda _: tuple(x if x is None else x.narrow(dim, 0, size) for x in model(None)),
        src,
        out.narrow(dim, 0, size) if has_out else None,
    )


@few
@given(seeds, shapes, st.sampled_from(["float64", "int32"]), st.data())
def test_gathers(torch, ts, seed, shape, dtype, data):
    torch.manual_seed(seed)
    dim, indptr, index, full = draw_pointers(torch, data.draw, shape, 2)
    table, out = values(torch, resized(shape, dim, 3), dtype), values(torch, shape, dtype)
    gathered = table.gather(dim, full)
    assert_matches(torch, ts.gather_coo(table, index), gathered, [table])
    src, inside = table.narrow(dim, 0, 2), full < 2
    got = ts.gather_csr(src, indptr, out.clone())
    assert_matches(torch, got, table.gather(dim, full).where(inside, out), [table, out])
    length = int(indptr.max()) if indptr.numel() else 0
    want = table.gather(dim, full).where(inside, 0).narrow(dim, 0, length)
    assert_matches(torch, ts.gather_csr(src, indptr), want, [table])


@few
@given(seeds, shapes, st.sampled_from([1e-12, 0.0, 0.5]), st.booleans(), st.data())
def test_composites(torch, ts, seed, shape, eps, unbiased, data):
    torch.manual_seed(seed)
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    src = torch.randn(shape, dtype=torch.float64, requires_grad=True)
    index, full = draw_index(torch, data.draw, shape, dim, 2)
    blank = src.new_zeros(resized(shape, dim, 3))
    out = (torch.rand_like(blank) + 0.1).requires_grad_()

    def sums(terms):
        return blank.scatter_add(dim, full, terms)

    counts = sums(torch.ones_like(src))

    def log_sums(start=0):
        peaks = blank.scatter_reduce(dim, full, src, "amax", include_self=False)
        return (sums(src.exp()) + eps * peaks.exp() + start).where(counts > 0, 1).log()

    def spreads(start):
        deviations = src - (sums(src) / counts.clamp(min=1)).gather(dim, full)
        squares = (sums(deviations**2) + start) / ((counts - int(unbiased)).clamp(min=1) + 1e-6)
        return squares.where(squares > 0, 1).sqrt() * (squares > 0)

    weights = src.exp() / sums(src.exp()).gather(dim, full)
    assert_matches(torch, ts.scatter_softmax(src, index, dim), weights, [src])
    logs = ts.scatter_log_softmax(src, index, dim, eps)
    assert_matches(torch, logs, src - log_sums().gather(dim, full), [src])
    for start in None, out:
        call_and_compare(
            torch,
            lambda out: ts.scatter_logsumexp(src, index, dim, out, 3, eps),
            lambda out: log_sums() if out is None else log_sums(out.exp()).where(counts > 0, out),
            src,
            start,
        )
        call_and_compare(
            torch,
            lambda out: ts.scatter_std(src, index, dim, out, 3, unbiased),
            lambda out: spreads(0 if out is None else out),
            src,
            start,
        )


def test_nans_and_masked_values_take_no_part(torch, ts):
    src = torch.tensor([math.nan, 2, -math.inf, math.nan, math.inf], requires_grad=True)
    index = torch.tensor([0, 0, 1, 2, 3])
    peaks, places = ts.scatter_max(src, index)
    assert (peaks.tolist(), places.tolist()) == ([2, 0, 0, math.inf], [1, 5, 5, 4])
    assert ts.scatter(src.detach(), index, reduce="max").tolist() == peaks.tolist()
    lows, places = ts.segment_min_csr(src, torch.tensor([0, 2, 3, 4, 5]))
    assert (lows.tolist(), places.tolist()) == ([2, -math.inf, 0, 0], [1, 2, 5, 5])
    logs = ts.scatter_logsumexp(src, index)
    assert logs.tolist() == [2, 0, 0, math.inf]
    logs[:3].sum().backward()
    assert src.grad[:4].tolist() == [0, 1, 0, 0]


def test_the_limits_of_a_dtype_are_values(torch, ts):
    src, index = torch.tensor([-128, 127, 127], dtype=torch.int8), torch.tensor([0, 1, 1])
    assert [x.tolist() for x in ts.scatter_max(src, index)] == [[-128, 127], [0, 1]]
    assert ts.scatter_mean(src, index).tolist() == [-128, 127]
    assert ts.scatter_sum(src, index).tolist() == [-128, -2]
    assert ts.scatter_mean(src.byte(), index, out=src.new_ones(2).byte()).tolist() == [129, 127]
    assert ts.scatter_sum(src > 0, index).tolist() == [False, True]
    ones, index = torch.ones(70_000, dtype=torch.float16), torch.zeros(70_000, dtype=torch.int32)
    assert ts.scatter_mean(ones, index, out=ones.new_zeros(1)).tolist() == [1]


def test_nothing_at_all_still_has_a_gradient(torch, ts):
    src, none = torch.ones(0, 0, 3, requires_grad=True), torch.tensor([], dtype=torch.int64)
    results = [ts.gather_coo(src, none), ts.gather_csr(src, none)]
    for reduce in "add", "mean", "max":
        results += [
            ts.scatter(src, none, 0, reduce=reduce),
            ts.segment_csr(src, none, None, reduce),
        ]
    for result in results:
        assert torch.autograd.grad(result.sum(), src)[0].shape == result.shape == (0, 0, 3)


@pytest.mark.parametrize(
    ("name", "labels", "keywords", "message"),
    [
        ("scatter", [0, -1, 0], {}, "index holds -1, but must not be negative"),
        ("scatter_max", [[0, 2, 0], [0, 0, 0]], {"dim_size": 2}, "holds 2, but must be at most 1"),
        ("scatter", [0.0, 1.0, 0.0], {}, "index must be int64 or int32"),
        ("scatter", [0, 1], {}, "size"),
        ("scatter", [0, 1, 0], {"dim": 2}, "src has 2 dimensions"),
        ("scatter", [0, 1, 0], {"reduce": "median"}, "reduce must be one of"),
        ("segment_coo", [0, 1], {"reduce": "mul"}, "reduce must be one of"),
        ("segment_coo", [[[0]]], {}, "index has 3 dimensions"),
        ("segment_csr", [[0, 4], [1, 3]], {}, "indptr holds 4, but must be at most 3"),
        ("segment_csr", [0, 2, 1], {}, "indptr must be sorted"),
        ("gather_csr", [0, 2], {}, "src has 2 segments, but indptr marks 1"),
    ],
)
def test_bad_calls_say_why(torch, ts, name, labels, keywords, message):
    with pytest.raises((RuntimeError, ValueError, IndexError), match=message):
        getattr(ts, name)(torch.ones(2, 3), torch.tensor(labels), **keywords)


def test_dim_size_may_be_any_integer(torch, ts):
    for size in np.int64(3), torch.tensor(3):
        assert ts.scatter(torch.ones(1), torch.tensor([1]), dim_size=size).tolist() == [0, 1, 0]


def test_an_out_that_does_not_fit_is_left_alone(torch, ts):
    for out in torch.zeros(1, 2), torch.zeros(2), torch.zeros(2, 2, dtype=torch.float64):
        with pytest.raises(RuntimeError, match="out must be"):
            ts.scatter_sum(torch.ones(2, 3), torch.tensor([0, 1, 0]), out=out)
        assert not out.any()


def each_function(torch, ts):
    src, index = torch.randn(2, 3), torch.tensor([[0, 0, 1], [0, 1, 1]])
    for name in sorted({*ts.__all__} - {"install"}):
        pointers = [[0, 1, 1, 3]] if name.startswith("gather") else [[0, 2, 3], [0, 1, 3]]
        yield getattr(ts, name), src, torch.tensor(pointers) if "csr" in name else index


def test_a_result_may_be_changed_in_place(torch, ts):
    for function, src, labels in each_function(torch, ts):
        result = function(src.requires_grad_(), labels)
        result = result[0] if isinstance(result, tuple) else result
        (before,) = torch.autograd.grad(result.sum(), src, retain_graph=True)
        torch.testing.assert_close(torch.autograd.grad(result.mul_(2).sum(), src)[0], 2 * before)


@pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")
def test_torchscript_can_call_every_function(torch, ts):
    for function, *arguments in each_function(torch, ts):
        torch.testing.assert_close(torch.jit.script(function)(*arguments), function(*arguments))


@pytest.mark.slow
def test_every_function_compiles_whole(torch, ts):
    for function, src, labels in each_function(torch, ts):
        torch.compiler.reset()
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        src = src.double().requires_grad_()
        assert_matches(torch, compiled(src, labels), function(src, labels), [src])


def calls(torch, ts, rows, segments, lanes=None):
    """Each function with a vector of labels, or with lanes, and no size but those of tensors."""
    before, dim = ((), 0) if lanes is None else ((lanes,), 1)
    src, index = torch.randn(*before, rows, 2), torch.randint(segments, (*before, rows))
    index[..., -1], inner = segments - 1, torch.randint(rows, (*before, segments + 1))
    indptr = inner.sort().values
    indptr[..., -1] = rows
    for function, _, _ in each_function(torch, ts):
        name = function.__name__
        keywords = {"dim": dim} if name.startswith("scatter") else {}
        given = torch.randn(*before, segments, 2) if name.startswith("gather") else src
        yield functools.partial(function, **keywords), given, indptr if "csr" in name else index


def sized_by(function, size):
    takes_size = "dim_size" in inspect.signature(function).parameters
    return functools.partial(function, dim_size=size) if takes_size else function


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("lanes", [(None, None), (1, 3)])
def test_a_trace_follows_every_size(torch, ts, lanes):
    small, large = calls(torch, ts, 4, 2, lanes[0]), calls(torch, ts, 9, 5, lanes[1])
    for (function, *example), (_, *arguments) in zip(small, large, strict=True):
        for model in (
            lambda x, labels, function=function: function(x, labels),
            lambda x, labels, function=function: sized_by(function, x.size(-2))(x, labels),
        ):
            traced = torch.jit.trace(model, example, check_trace=False)
            torch.testing.assert_close(traced(*arguments), model(*arguments), msg=str(function))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_or_a_batch_still_refuses_bad_labels(torch, ts):
    src, good = torch.ones(2, 3), torch.tensor([[0, 1, 1], [0, 0, 1]])
    for function, bad in [
        (lambda x, i: ts.scatter_sum(x, i, dim_size=2), [[0, -1, 1], [0, 0, 1]]),
        (lambda x, i: ts.scatter_max(x, i, dim_size=2), [[0, 2, 1], [0, 0, 1]]),
        (lambda x, i: ts.segment_csr(x, i), [[0, 1, 4], [2, 2, 3]]),
        (lambda x, i: ts.segment_max_csr(x, i), [[0, 2, 1], [0, 0, 1]]),
    ]:
        for transformed in torch.vmap(function), torch.jit.trace(function, (src, good)):
            with pytest.raises(RuntimeError):
                transformed(src, torch.tensor(bad))


@pytest.mark.parametrize("lanes", [None, 2])
def test_vmap_over_labels(torch, ts, lanes):
    members = [calls(torch, ts, 6, 3, lanes) for _ in range(2)]
    for (function, *first), (_, *second) in zip(*members, strict=True):
        function = sized_by(function, 4)
        if function.func is not ts.gather_csr:  # The size of its result is in its labels.
            found = torch.vmap(function)(*map(torch.stack, zip(first, second, strict=True)))
            last = tuple(x[1] for x in found) if isinstance(found, tuple) else found[1]
            torch.testing.assert_close(last, function(*second))


def test_fx_traces_every_function_and_op(torch, ts):
    def with_ops(x, ids):
        peaks, places = opwright.math.segment_extreme(x, ids, x.size(0), "max")
        return opwright.math.segment_sum(peaks + places, np.array([0, 0, 0, 1]))

    cases = [*calls(torch, ts, 4, 2), (with_ops, torch.randn(4), torch.tensor([3, 0, 0, 1]))]
    for function, *arguments in cases:

        def model(x, labels, function=function):
            return function(x, labels)

        traced = torch.fx.symbolic_trace(lambda x, labels: model(x, labels))
        torch.testing.assert_close(traced(*arguments), function(*arguments))


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [(None, None), (2, 3)])
def test_export_keeps_every_size_open(torch, ts, lanes):
    class Model(torch.nn.Module):
        def forward(self, x, labels):
            return self.function(x, labels)

    small, large = calls(torch, ts, 7, 4, lanes[0]), calls(torch, ts, 9, 5, lanes[1])
    for (function, *example), (_, *arguments) in zip(small, large, strict=True):
        model, sizes = Model(), dict.fromkeys(range(example[1].dim()), torch.export.Dim.DYNAMIC)
        model.function = function
        program = torch.export.export(model, tuple(example), dynamic_shapes=(sizes, sizes))
        torch.testing.assert_close(program.module()(*arguments), function(*arguments))


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(("bad", "size"), [(-1, 2), (2, 2), (-(2**63), 2), (0, 0)])
def test_the_usual_call_refuses_an_index_out_of_range(torch, ts, reduce, dtype, bad, size):
    src = torch.ones(3, 2, dtype=getattr(torch, dtype))
    with pytest.raises(RuntimeError, match=rf"\[[01]\] is {bad}"):
        ts.scatter(src, torch.tensor([0, bad, 0]), 0, dim_size=size, reduce=reduce)


def test_a_sum_or_a_mean_may_be_added_to_its_own_input(torch, ts):
    for reduce in "sum", "mean", "max":
        x = torch.tensor([1.0, 2.0], requires_grad=True)
        h = x * 1
        h += ts.scatter(h, torch.tensor([1, 0]), reduce=reduce)
        h += ts.segment_csr(h, torch.tensor([0, 1, 2]), reduce=reduce)
        h.sum().backward()
        assert x.grad.tolist() == [4, 4]


@pytest.fixture
def not_installed():
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "torch_scatter"]:
        del sys.modules[name]


@pytest.mark.usefixtures("not_installed")
def test_install_gives_the_real_packages_modules(ts):
    ts.install()
    ts.install()
    import torch_scatter
    from torch_scatter.composite.std import scatter_std
    from torch_scatter.segment_coo import gather_coo

    assert {*torch_scatter.__all__} == {*ts.__all__, "__version__"} - {"install"}
    assert (scatter_std, gather_coo) == (ts.scatter_std, ts.gather_coo)
    assert torch_scatter.segment_csr is ts.segment_csr
    assert torch_scatter.composite.softmax.scatter_log_softmax is ts.scatter_log_softmax
    assert torch_scatter.utils.broadcast is ts.utils.broadcast
    assert importlib.util.find_spec("torch_scatter")


@pytest.mark.usefixtures("not_installed")
def test_install_hides_no_real_package_in_silence(ts, tmp_path, monkeypatch):
    (tmp_path / "torch_scatter.py").write_text("scatter = None")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("torch_scatter")
    with pytest.raises(ImportError, match="already imported"):
        ts.install()
    del sys.modules["torch_scatter"]
    with pytest.warns(UserWarning, match=r"hides .*torch_scatter\.py"):
        ts.install()
    assert importlib.import_module("torch_scatter").scatter is ts.scatter


def test_the_docstrings(torch, ts):
    for documented in ts.scatter, opwright.nn.EmbeddingBag:
        names = {"torch": torch, documented.__name__: documented}
        test = doctest.DocTestParser().get_doctest(documented.__doc__, names, "", None, None)
        failed, tried = doctest.DocTestRunner().run(test)
        assert (failed, tried) == (0, 2)


def test_the_submodules(torch, ts):
    from opwright.torch_scatter.composite import scatter_std
    from opwright.torch_scatter.utils import broadcast

    assert scatter_std is ts.composite.scatter_std is ts.scatter_std
    assert broadcast(torch.tensor([7, 8]), torch.ones(1, 2, 2), -2).tolist() == [[[7, 7], [8, 8]]]


def test_the_package_loads_neither_module_nor_pytorch():
    script = "import sys; from opwright import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "opwright.nn", "opwright.torch_scatter", "opwright_dropins"} & {*loaded}
