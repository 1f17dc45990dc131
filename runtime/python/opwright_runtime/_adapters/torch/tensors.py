"""Passes memory between tensors and the arrays that kernels use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack

from opwright_runtime._adapters._common import map_arrays
from opwright_runtime._adapters.torch import private
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime.language import dtypes

DTYPES = {name: getattr(torch, name) for name in ("bool", *dtypes.NUMERIC) if hasattr(torch, name)}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
_NUMPYS_OWN = frozenset(NAMES) - {torch.bfloat16}
_LENDS_READ_ONLY = np.lib.NumpyVersion(np.__version__) >= "2.1.0"  # by DLPack
_ALIGNMENT = 16  # what compiled graphs assume of an op's outputs


def _module(device: torch.device) -> Any:
    if device.type == "cpu":
        return np
    if device.type != "cuda":
        raise TypeError(f"there is no backend for tensors on {device}; move them to the CPU")
    try:
        import cupy
    except ImportError as error:
        raise ImportError("a CUDA tensor needs CuPy; install it, or use the CPU") from error
    return cupy


@contextmanager
def current_stream(device: torch.device) -> Iterator[None]:
    """Queue CuPy's work where PyTorch queues its own, so that neither has to wait."""
    if device.type != "cuda":
        yield
        return
    cuda, stream = _module(device).cuda, torch.cuda.current_stream(device)
    with cuda.Device(device.index), cuda.Stream.from_external(stream):
        yield


def is_traced(tensor: torch.Tensor) -> bool:
    """Whether its values are unknown, or may be others when a recording is played."""
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(
        tensor.is_meta
        or torch.jit.is_tracing()
        or private.is_wrapped(tensor)
        or private.is_fake(tensor)
        or (proxies and proxies.get_proxy_mode())
    )


def to_array(tensor: torch.Tensor, *, writable: bool = False) -> Any:
    """An array on the same memory."""
    xp = _module(tensor.device)
    if writable and (tensor.is_conj() or tensor.is_neg()):
        raise TypeError("a conjugate view cannot be written to; call resolve_conj() first")
    # Before NumPy 2.2, DLPack gives only read-only arrays. But `numpy()` forbids a later resize.
    share = torch.Tensor.numpy if writable and xp is np else xp.from_dlpack
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:  # NumPy's DLPack has no code for it.
        return share(tensor.view(torch.int16)).view(numpy_dtype("bfloat16"))
    return share(tensor)


class _Export:
    """Offers a tensor by DLPack, without the tests that make PyTorch's own export slow."""

    __slots__ = ("tensor",)
    tensor: torch.Tensor

    def __dlpack__(
        self, stream: Any = None, dl_device: Any = None, copy: Any = None, max_version: Any = None
    ) -> Any:
        return to_dlpack(self.tensor)


def lend(tensor: torch.Tensor) -> Any:
    """A quick `to_array` for a dense CPU tensor of a dtype that ops take. None for any other."""
    if not private.is_dense_on_cpu(tensor):
        return None
    if tensor.dtype not in _NUMPYS_OWN:
        return to_array(tensor) if tensor.dtype in NAMES else None
    export = _Export()
    export.tensor = tensor
    return np.from_dlpack(export)


def adopt(array: Any) -> Any:
    """A quick `to_output` for a result on the host that no tracer will see."""
    if array is None:
        return None
    if array.dtype.kind in "biufc" and array.flags.carray and array.size > 1:
        return torch.from_numpy(array)
    return to_output(array)


def to_tensor(array: Any, *, copy: bool = False) -> Any:
    """A tensor on the same memory if PyTorch can address it. Strings stay as they are."""
    name = dtype_name(array.dtype)
    if name not in DTYPES:
        return array
    is_stuck = isinstance(array, np.ndarray) and not (_LENDS_READ_ONLY or array.flags.writeable)
    if copy or is_stuck or any(step < 0 or step % array.itemsize for step in array.strides):
        array, copy = array.copy(), True
    if name == "bfloat16":
        return to_tensor(array.view(np.int16), copy=copy).view(torch.bfloat16)
    # A tracer records `from_numpy` as a constant, and does not see DLPack.
    is_host_copy = copy and isinstance(array, np.ndarray)
    return torch.from_numpy(array) if is_host_copy else torch.from_dlpack(array)


def convert(value: Any, device: torch.device, *, copy: bool) -> Any:
    """An array, a list or an opaque value's arrays, as tensors on a device."""

    def one(array: Any) -> Any:
        if isinstance(array, torch.Tensor):
            return array
        array = array if hasattr(array, "strides") else np.asarray(array)
        return to_tensor(array, copy=copy).to(device)

    return one(value) if isinstance(value, list | tuple) else map_arrays(one, value)


def to_output(array: Any) -> Any:
    """A tensor that is laid out as its fake promised."""
    tensor = to_tensor(array)
    if tensor is array or (tensor.is_contiguous() and tensor.data_ptr() % _ALIGNMENT == 0):
        return tensor
    return tensor.clone(memory_format=torch.contiguous_format)
