"""Passes memory between tensors and the arrays that kernels use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._language import dtypes

DTYPES = {name: getattr(torch, name) for name in ("bool", *dtypes.NUMERIC)}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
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
    with cuda.Device(device.index), cuda.ExternalStream(stream.cuda_stream, device.index):
        yield


def to_array(tensor: torch.Tensor) -> Any:
    """An array on the same memory."""
    xp = _module(tensor.device)
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:  # NumPy's DLPack has no code for it.
        return xp.from_dlpack(tensor.view(torch.int16)).view(numpy_dtype("bfloat16"))
    return xp.from_dlpack(tensor)


def to_tensor(array: Any, *, copy: bool = False) -> Any:
    """A tensor on the same memory if PyTorch can address it. Strings stay as they are."""
    name = dtype_name(array.dtype)
    if name not in DTYPES:
        return array
    if copy or any(stride < 0 or stride % array.itemsize for stride in array.strides):
        array, copy = array.copy(), True
    if name == "bfloat16":
        return to_tensor(array.view(np.int16), copy=copy).view(torch.bfloat16)
    # A tracer records `from_numpy` as a constant, and does not see DLPack.
    is_host_copy = copy and isinstance(array, np.ndarray)
    return torch.from_numpy(array) if is_host_copy else torch.from_dlpack(array)


def to_output(array: Any) -> Any:
    """A tensor that is laid out as its fake promised."""
    tensor = to_tensor(array)
    if tensor is array or (tensor.is_contiguous() and tensor.data_ptr() % _ALIGNMENT == 0):
        return tensor
    return tensor.clone(memory_format=torch.contiguous_format)
