"""`opwright.nn.EmbeddingBag` against PyTorch's."""

import copy
import importlib
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("reference_backend")


@pytest.fixture(scope="module")
def nn(torch):
    return importlib.import_module("opwright.nn")


settings_of_a_layer = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(["sum", "mean", "max"]),
        "padding_idx": st.sampled_from([None, 0, -2]),
        "max_norm": st.sampled_from([None, 1.5]),
        "norm_type": st.sampled_from([2.0, 1.0]),
        "sparse": st.booleans(),
        "include_last_offset": st.booleans(),
    }
)


@pytest.mark.slow
@given(st.integers(0, 2**31), settings_of_a_layer, st.sampled_from([1, 2]), st.booleans())
def test_results_gradients_and_tables_match(torch, nn, seed, settings, rank, is_weighted):
    torch.manual_seed(seed)
    settings = settings | {"sparse": settings["sparse"] and settings["mode"] != "max"}
    theirs = torch.nn.EmbeddingBag(5, 3, dtype=torch.float64, **settings)
    theirs.weight.data.copy_(torch.randint(-1, 2, (5, 3)))  # Many tie.
    ours = nn.EmbeddingBag(5, 3, dtype=torch.float64, **settings)
    ours.load_state_dict(theirs.state_dict())
    assert repr(ours) == repr(theirs)
    dtype = (torch.int64, torch.int32)[seed % 2]
    indices, offsets = torch.randint(5, (3, 4), dtype=dtype), None
    if rank == 1:
        inner, last = sorted(torch.randint(13, (3,)).tolist()), [12] * ours.include_last_offset
        indices, offsets = indices.flatten(), torch.tensor([0, *inner, *last], dtype=dtype)
    weights = torch.randn(indices.shape, dtype=torch.float64, requires_grad=True)

    def run(layer):
        factors = weights if is_weighted and layer.mode == "sum" else None
        bags = layer(indices, offsets, factors)
        upstream = torch.arange(1, bags.numel() + 1).view_as(bags)
        grads = torch.autograd.grad(bags, [layer.weight, weights], upstream, allow_unused=True)
        table = grads[0].coalesce() if layer.sparse else grads[0]
        return bags, table, grads[1], layer.weight

    torch.testing.assert_close(run(ours), run(theirs))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("mode", ["sum", "mean", "min"])
def test_scaling_by_frequency_is_that_of_an_embedding(torch, nn, mode, sparse):
    table, indices = torch.randn(5, 2), torch.tensor([[4, 1, 4], [4, 2, 1]])
    settings = {"freeze": False, "scale_grad_by_freq": True}
    ours = nn.EmbeddingBag.from_pretrained(table.clone(), mode=mode, sparse=sparse, **settings)
    plain = torch.nn.Embedding.from_pretrained(table.clone(), **settings)
    ours(indices).sum().backward()
    getattr(plain(indices), mode.replace("min", "amin"))(1).sum().backward()
    torch.testing.assert_close(ours.weight.grad.to_dense(), plain.weight.grad)


def test_jagged_and_empty_inputs(torch, nn):
    layer = nn.EmbeddingBag.from_pretrained(torch.tensor([[1.0], [2.0], [4.0]]), mode="sum")
    indices, offsets = torch.tensor([0, 2, 1]), torch.tensor([0, 2, 2, 3])
    jagged, weights = (
        torch.nested.nested_tensor_from_jagged(x, offsets) for x in (indices, indices + 1.0)
    )
    assert layer(jagged, per_sample_weights=weights).tolist() == [[13], [0], [4]]
    assert layer(indices, offsets[:0]).shape == (0, 1)
    assert layer(indices[:0], offsets[:1]).tolist() == [[0]]
    assert layer(indices[:0].view(2, 0)).tolist() == [[0], [0]]
    layer.include_last_offset = True
    assert layer(indices, offsets[:2]).tolist() == [[5]]


@pytest.mark.parametrize(
    ("mode", "arguments", "message"),
    [
        ("sum", ([[0]], [0]), "offsets must be None"),
        ("sum", ([0],), "needs offsets"),
        ("sum", ([[[0]]],), "1 or 2 dimensions"),
        ("sum", ([0], [0], [1.0, 1.0]), "per_sample_weights has shape"),
        ("sum", ([0], [0], [1j]), "weights has dtype complex64"),
        ("max", ([0], [0], [1.0]), "takes no per_sample_weights"),
        ("median", ([0], [0]), "mode must be one of"),
        ("sum", ([3], [0]), r"indices\[0\] is 3"),
        ("max", ([-1], [0]), r"indices\[0\] is -1"),
        ("mean", ([0.0], [0]), "indices has dtype float32"),
        ("sum", ([0, 1], [1]), "offsets"),
        ("sum", ([0, 1], [0, 3]), "offsets"),
    ],
)
def test_bad_calls_say_why_with_pytorchs_exceptions(torch, nn, mode, arguments, message):
    tensors = list(map(torch.tensor, arguments))
    with pytest.raises((ValueError, RuntimeError)) as theirs:
        torch.nn.EmbeddingBag(3, 2, mode=mode)(*tensors)
    with pytest.raises(theirs.type, match=message):
        nn.EmbeddingBag(3, 2, mode=mode)(*tensors)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_a_layer_with_max_norm_may_be_used_twice(torch, nn, mode):
    table, grads = torch.randn(4, 2) * 3, []
    for kind in nn.EmbeddingBag, torch.nn.EmbeddingBag:
        layer = kind.from_pretrained(table.clone(), freeze=False, max_norm=1.0, mode=mode)
        (layer(torch.tensor([[0, 1]])) * layer(torch.tensor([[2, 1]]))).sum().backward()
        grads.append(layer.weight.grad)
    torch.testing.assert_close(*grads)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["fx", "jit", pytest.param("export", marks=pytest.mark.slow)])
def test_a_traced_layer_takes_other_sizes(torch, nn, tracer):
    layer = nn.EmbeddingBag(5, 2, padding_idx=0)
    vectors = [(torch.randint(5, (n,)), torch.arange(0, n, 2)) for n in (6, 9)]
    matrices = [(torch.randint(5, shape),) for shape in [(2, 3), (4, 6)]]
    for example, arguments in vectors, matrices:
        if tracer == "fx":
            traced = torch.fx.symbolic_trace(layer)
        elif tracer == "jit":
            traced = torch.jit.trace(layer, example)
        else:
            sizes = [[torch.export.Dim.DYNAMIC] * x.dim() for x in example]
            traced = torch.export.export(layer, example, dynamic_shapes=sizes).module()
        torch.testing.assert_close(traced(*arguments), layer(*arguments))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_quantizing_says_that_the_layer_stays_in_floats(torch, nn):
    model = torch.nn.Sequential(nn.EmbeddingBag(5, 4))
    with pytest.warns(UserWarning, match="stays in floats"):
        torch.ao.quantization.quantize_dynamic(model, dtype=torch.quint8)


def test_a_stored_layer_names_the_public_module(torch, nn):
    layer, indices = nn.EmbeddingBag(3, 2), torch.tensor([[0, 2]])
    stored = pickle.dumps(layer)
    assert b"opwright_dropins" not in stored
    for again in pickle.loads(stored), copy.deepcopy(layer):
        assert torch.equal(again(indices), layer(indices))


@pytest.mark.slow
def test_the_layer_compiles_whole(torch, nn):
    layer = nn.EmbeddingBag(5, 2, mode="max", padding_idx=0, scale_grad_by_freq=True)
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    arguments = torch.tensor([1, 0, 4, 1]), torch.tensor([0, 3])
    ours, eager = (
        torch.autograd.grad(f(*arguments).square().sum(), layer.weight) for f in (compiled, layer)
    )
    torch.testing.assert_close(ours, eager)
