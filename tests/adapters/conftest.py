import importlib
import importlib.util

import pytest

from support import require


def library(name):
    @pytest.fixture(scope="session", name=name.replace("dask.array", "da"))
    def fixture():
        require(importlib.util.find_spec(name.partition(".")[0]), f"{name} is not installed")
        return importlib.import_module(name)

    return fixture


_torch, _dask, _distributed = library("torch"), library("dask.array"), library("distributed")
_pandas, _jax = library("pandas"), library("jax")


@pytest.fixture(scope="module")
def reference_backend():
    """The adapters are the same on every backend, and this one compiles nothing."""
    from opwright_runtime._core.registry import load_ops

    with pytest.MonkeyPatch.context() as patch:
        for op in load_ops("opwright").values():
            state = vars(op.on("numpy")) | {"call": op._call_generally}
            patch.setattr(op, "__dict__", state)
        yield
