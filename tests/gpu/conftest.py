import importlib
import sys

import pytest

from gpu.transfers import ON_GPU


@pytest.fixture(autouse=True, scope="module")
def cupy():
    """CuPy itself for `make test-gpu`, where to lack it is a failure, and else the stand-in."""
    if ON_GPU:
        yield importlib.import_module("cupy")
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", importlib.import_module("gpu.stand_in"))
        yield sys.modules["cupy"]


@pytest.fixture
def reads(cupy):
    """The size of each copy to the host."""
    if ON_GPU:
        pytest.skip("only the stand-in counts reads")
    cupy.reads.clear()
    return cupy.reads
