"""Stands between a kernel with loose arguments and the callers that have only tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright_runtime._core.attrs import declared_reader
from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.outputs import output_finisher
from opwright_runtime.language.signature import Argument, Attr, Signature


class TensorCaller:
    def __init__(self, signature: Signature[Argument, Attr]) -> None:
        self._signature = signature
        self._readers = [_input_reader(x) if x.loose else _same for x in signature.inputs]
        self._readers += [_attr_reader(x) if x.loose else _same for x in signature.parameters]
        self._finishers = [
            output_finisher(signature, x, None, None, on_device=False)
            for x in signature.outputs
            if x.loose
        ]

    def arguments(self, values: Sequence[Any]) -> list[Any]:
        """What a Python caller would have passed in their place."""
        return [read(value) for read, value in zip(self._readers, values, strict=True)]

    def outputs(self, result: Any) -> list[Any]:
        """A tensor for each loose output."""
        count = len(self._finishers)
        # A tuple of numbers can be one vector, but one of arrays must not be stacked.
        is_several = isinstance(result, tuple | list if count > 1 else tuple) and (
            count > 1 or any(isinstance(item, np.ndarray) for item in result)
        )
        results = result if is_several else [result]
        if len(results) != count:
            declared = f"{count} outputs" if count > 1 else f"{count} output"
            raise KernelError(
                f"{self._signature.name}: the spec declares {declared}, "
                f"but for these arguments the kernel returned {len(results)}; "
                "declare each one, with 'present_if' in place of 'loose'"
            )
        each = [list(item) if isinstance(item, tuple) else item for item in results]
        return [finish(item, ()) for finish, item in zip(self._finishers, each, strict=True)]


def _same(value: Any) -> Any:
    return value


def _input_reader(argument: Argument) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if value is None:
            return argument.default
        return list(map(as_python_has_it, value)) if argument.is_list else as_python_has_it(value)

    return read


def as_python_has_it(value: Any) -> Any:
    """A copy, since the kernel may write to it, with text as `str` and a scalar as one."""
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype == object:
        texts = [
            x.decode(errors="surrogateescape") if isinstance(x, bytes) else x for x in value.ravel()
        ]
        return np.array(texts, str).reshape(value.shape) if value.ndim else texts[0]
    return value.copy()[()]


def _attr_reader(attr: Attr) -> Callable[[Any], Any]:
    read = declared_reader(attr, attr.optional)
    return lambda value: ... if value is None and attr.kernel_default else read(value)
