"""One op of a request, with its operands and attrs."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from opwright_runtime._core.op import Op
from opwright_runtime._worker.failures import bad_request, field, op_failure
from opwright_runtime._worker.operands import Items, Operand, Sources, parse_operand


class ServedOp:
    """An op, with what each of its nodes needs to know about it."""

    def __init__(self, op: Op[Any]) -> None:
        signature = op.signature
        self.op = op
        self.inputs = frozenset(x.name for x in signature.inputs)
        self.lists = frozenset(x.name for x in signature.inputs if x.is_list)
        self.attrs = frozenset(x.name for x in signature.attrs)
        self.references = [x.name for x in signature.inputs if x.reference]
        self.list_outputs = [i for i, x in enumerate(signature.outputs) if x.is_list]
        self.tensor_attrs = [x.name for x in signature.attrs if x.type == "tensor"]


class Node:
    __slots__ = ("_attrs", "_served", "_tensor_attrs", "id", "inputs", "op", "weak")

    def __init__(self, node: object, packages: Mapping[str, Mapping[str, ServedOp]]) -> None:
        package, name = field(node, "package", str), field(node, "op", str)
        served = packages.get(package, {}).get(name)
        if served is None:
            raise bad_request(f"no loaded package '{package}' has the op '{name}'")
        inputs, attrs = field(node, "inputs", dict, {}), field(node, "attrs", dict, {})
        if not served.inputs.issuperset(inputs):
            raise bad_request(f"{name} has no input '{min(inputs.keys() - served.inputs)}'")
        if not served.attrs.issuperset(attrs):
            raise bad_request(f"{name} has no attr '{min(attrs.keys() - served.attrs)}'")
        for key, operand in inputs.items():
            if (type(operand) is list) != (key in served.lists):
                wanted = "an array of operands" if key in served.lists else "one operand"
                raise bad_request(f"the input '{key}' of {name} takes {wanted}")
        self.id = field(node, "id", int, 0)
        self.op = served.op
        self.inputs: dict[str, Operand] = {key: parse_operand(x) for key, x in inputs.items()}
        self.weak = _weak_inputs(served.op, inputs, field(node, "literals", list, []))
        self._served = served
        self._attrs: dict[str, Any] = attrs  # the op checks them
        self._tensor_attrs = [
            (key, parse_operand(attrs[key]))
            for key in served.tensor_attrs
            if attrs.get(key) is not None
        ]

    def read_attrs(self, sources: Sources) -> dict[str, Any]:
        if not self._tensor_attrs:
            return self._attrs
        return self._attrs | {key: operand.read(sources) for key, operand in self._tensor_attrs}

    def run(self, sources: Sources) -> list[Any]:
        inputs = {name: operand.read(sources) for name, operand in self.inputs.items()}
        for name in self.weak:
            inputs[name] = _number(inputs[name])
        # Clients keep copies of what they store, so a kernel must not change the worker's.
        for name in self._served.references:
            inputs[name] = _private_copy(inputs.get(name))
        return self.attempt(self.op.run, inputs, self.read_attrs(sources))

    def attempt(self, work: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Ask the op for an entry per output."""
        outputs: list[Any] = self.ask(work, *arguments)
        for i in self._served.list_outputs:
            if outputs[i] is not None:
                outputs[i] = Items(outputs[i])
        return outputs

    def ask(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Blame this node for what goes wrong."""
        try:
            return work(*arguments)
        except SystemExit:
            raise
        except BaseException as error:
            passes_errors = not getattr(self.op, "wraps_errors", True)  # older runtimes lack it
            failure = op_failure(self.op.signature.name, error, passes_errors)
            failure.error["node"] = self.id
            raise failure from None


def _weak_inputs(op: Op[Any], given: Collection[str], literals: list[Any]) -> list[str]:
    """The plain numbers that have a tensor to give way to. The others keep their own dtypes."""
    if not literals:
        return []
    signature = op.signature
    tensors = [x for x in signature.inputs if x.name in given and x.name not in literals]
    promoted = {x.name for x in signature.attrs if x.promote}
    return [
        x.name
        for x in signature.inputs
        if x.name in literals and x.name in given and not x.is_list
        if any(x.type not in promoted or x.type == tensor.type for tensor in tensors)
    ]


def _number(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value


def _private_copy(value: Any) -> Any:
    if type(value) is list:
        return list(map(_private_copy, value))
    return value.copy() if isinstance(value, np.ndarray) else value
