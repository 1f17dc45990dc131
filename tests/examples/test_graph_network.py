"""`examples/graph-network`, against PyTorch Geometric."""

import importlib
import runpy
import sys

import pytest

from support import ROOT

EXAMPLE = ROOT / "examples" / "graph-network"
LAYERS = {"GCNConv": (5, 12), "GATConv": (5, 6, 2)}

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@pytest.fixture
def layers(torch, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    yield importlib.import_module("layers")
    del sys.modules["layers"]


@pytest.mark.parametrize("kind", LAYERS)
def test_a_layer_gives_pytorch_geometrics_numbers(torch, torch_geometric, layers, kind):
    torch.manual_seed(0)
    theirs = getattr(torch_geometric.nn, kind)(*LAYERS[kind]).double()
    torch.nn.init.normal_(theirs.bias)
    ours = getattr(layers, kind)(*LAYERS[kind]).double()
    ours.load_state_dict(theirs.state_dict())
    # So many edges include loops and repeats, and the last node has none.
    x, edge_index = torch.randn(7, 5).double().requires_grad_(), torch.randint(6, (2, 40))

    def output_and_gradients(layer):
        output, parameters = layer(x, edge_index), sorted(layer.named_parameters())
        return output, torch.autograd.grad(output.sin().sum(), [x, *dict(parameters).values()])

    torch.testing.assert_close(output_and_gradients(ours), output_and_gradients(theirs))


@pytest.mark.parametrize("kind", LAYERS)
def test_no_tensor_has_features_for_each_edge(torch, layers, kind):
    class Sizes(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    sizes, edges, layer = [], 1000, getattr(layers, kind)(*LAYERS[kind])
    with Sizes():
        layer(torch.randn(10, 5), torch.randint(10, (2, edges))).sum().backward()
    assert edges <= max(sizes) < 3 * edges


@pytest.mark.parametrize("kind", ["gcn", "gat"])
def test_training_learns(layers, monkeypatch, capsys, kind):
    monkeypatch.setattr(sys, "argv", ["train.py", "--layer", kind, "--nodes", "3000"])
    runpy.run_path(str(EXAMPLE / "train.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) > 0.8
