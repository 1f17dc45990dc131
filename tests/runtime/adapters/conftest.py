import contextlib

import pytest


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
