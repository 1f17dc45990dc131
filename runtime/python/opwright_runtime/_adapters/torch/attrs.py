"""The form in which attrs pass through PyTorch's dispatcher."""

import json
from typing import Any

import numpy as np
import torch

from opwright_runtime._adapters.torch import tensors
from opwright_runtime._core.arrays import dtype_name
from opwright_runtime.language.signature import Attr

_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str", "dtype": "str"}


class Uncarried:
    """A value that the dispatcher has no type for."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _goes_as_json(attr: Attr) -> bool:
    """A schema has no unions."""
    return attr.type == "value" or (attr.single == "kept" and attr.type in _TYPES)


def schema_type(attr: Attr) -> str | None:
    if _goes_as_json(attr):
        return "str"
    if attr.type == "shape" and not attr.is_list:
        return "int[]?"
    text = _TYPES.get(attr.type)
    if text and attr.is_list:
        text += "[]"
    if text and (attr.may_be_absent or attr.type == "dtype"):
        text += "?"
    return text


def plain(value: Any) -> Any:
    """What a caller passed, as the core reads it."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, torch.Tensor):
        if value.requires_grad:
            raise TypeError("an attr has no gradient, so detach a tensor that is passed for one")
        if torch.jit.is_tracing():
            raise TypeError("a trace would freeze a tensor that is passed for an attr; use int()")
        return tensors.to_array(value.cpu())
    if isinstance(value, torch.dtype):
        return tensors.NAMES.get(value, value)
    if isinstance(value, torch.SymInt | torch.SymFloat):
        return int(value) if isinstance(value, torch.SymInt) else float(value)
    return value


def lower(attr: Attr, value: Any) -> Any:
    """From the form that the core gives it."""
    listed = _listed(value)
    if not _goes_as_json(attr):
        return listed
    return json.dumps(listed) if _is_json(listed) else Uncarried(listed)


def lift(attr: Attr, value: Any) -> Any:
    if isinstance(value, Uncarried):
        return value.value
    return json.loads(value) if _goes_as_json(attr) else value


def _listed(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_listed(item) for item in value]
    return dtype_name(value) if isinstance(value, np.dtype) else value


def _is_json(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_json, value))
    return type(value) in (bool, int, float, str, type(None))
