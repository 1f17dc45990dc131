import contextlib
import importlib
import importlib.util
import sys

import pytest

from opwright_codegen import pipeline
from support import copy_fixture, require


def library(name):
    @pytest.fixture(scope="session", name=name.replace("dask.array", "da"))
    def fixture():
        require(importlib.util.find_spec(name.partition(".")[0]), f"{name} is not installed")
        return importlib.import_module(name)

    return fixture


_torch, _dask, _distributed = library("torch"), library("dask.array"), library("distributed")
_pandas, _jax = library("pandas"), library("jax")
_geometric = library("torch_geometric")


def generated(folder, name):
    pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module(name)
    for module in [module for module in sys.modules if module.startswith(name)]:
        del sys.modules[module]


def project(name):
    @pytest.fixture(scope="module", name=name)
    def fixture(tmp_path_factory):
        folder = copy_fixture(name, tmp_path_factory.mktemp(name))
        with (folder / "opwright.yaml").open("a") as settings:
            settings.write("targets: python\n")
        yield from generated(folder, name)

    return fixture


_newlib, _reach, _theirs = project("newlib"), project("reach"), project("theirs")


class Library:
    """PyTorch or JAX, as far as they are alike."""

    def __init__(self, module):
        self.module, self.is_torch = module, module.__name__ == "torch"
        self.xp = module if self.is_torch else module.numpy
        self.Array = module.Tensor if self.is_torch else module.Array
        transforms = module.func if self.is_torch else module
        self.grad, self.vmap, self.jacrev = transforms.grad, transforms.vmap, transforms.jacrev

    def array(self, values, dtype="float32"):
        return self.xp.asarray(values, dtype=getattr(self.xp, dtype))

    def compile(self, function):
        if not self.is_torch:
            return self.module.jit(function)
        self.module.compiler.reset()
        return self.module.compile(function, fullgraph=True, backend="aot_eager")


@pytest.fixture(params=["torch", "jax"])
def lib(request):
    """JAX has x64 on here, so that its dtypes are PyTorch's."""
    module = request.getfixturevalue(request.param)
    with module.enable_x64() if request.param == "jax" else contextlib.nullcontext():
        yield Library(module)


@pytest.fixture(scope="module")
def reference_backend():
    """The adapters are the same on every backend, and this one compiles nothing."""
    from opwright_runtime._core.registry import load_ops

    with pytest.MonkeyPatch.context() as patch:
        for op in load_ops("opwright").values():
            state = vars(op.on("numpy")) | {"call": op._call_generally}
            patch.setattr(op, "__dict__", state)
        yield
