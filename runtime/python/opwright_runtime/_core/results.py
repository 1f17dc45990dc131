"""Turns what a kernel returned into one value for each output."""

from collections.abc import Mapping, Sequence
from typing import Any

from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.outputs import certain_dtype, output_finisher
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.unify import Typing


class Results:
    def __init__(
        self,
        signature: Signature[Argument, Attr],
        typing: Typing,
        opaque_classes: Mapping[str, type],
        on_device: bool,
    ) -> None:
        self._name, self._outputs = signature.name, signature.outputs
        self._finishers = [
            output_finisher(
                signature,
                x,
                typing.outputs.get(x.name),
                opaque_classes.get(x.opaque or ""),
                on_device,
            )
            for x in self._outputs
        ]
        self._usual_presence = [None if x.optional else True for x in self._outputs]
        self.finish_one: Any = None
        self.certain_dtype: Any = None
        if len(self._outputs) == 1:
            bound = typing.outputs.get(self._outputs[0].name)
            self.finish_one = self._finishers[0]
            self.certain_dtype = None if on_device else certain_dtype(bound)

    def finish_all(
        self, result: Any, inputs: Sequence[Any], presence: Sequence[bool | None] | None = None
    ) -> list[Any]:
        """`presence` says whether each output is there, or None if that is for the kernel."""
        presence = presence or self._usual_presence
        outputs = []
        for i, value in enumerate(self._one_per_output(result, presence)):
            if value is None and presence[i] and self._outputs[i].optional:
                raise KernelError(f"{self._name}: the kernel gave no {self._outputs[i].name}")
            outputs.append(None if presence[i] is False else self._finishers[i](value, inputs))
        return outputs

    def _one_per_output(self, result: Any, presence: Sequence[bool | None]) -> Sequence[Any]:
        """A kernel may leave out the outputs that the rules say are absent."""
        count = len(self._outputs)
        if count == 1:
            return [result]
        if type(result) is tuple and len(result) == count:
            return result
        results = () if result is None else result if isinstance(result, tuple | list) else [result]
        wanted = [i for i, present in enumerate(presence) if present is not False]
        is_one_list = len(wanted) == 1 and self._outputs[wanted[0]].is_list
        if is_one_list and (isinstance(result, list) or len(results) != count):
            results = [result]
        if len(results) == count:
            return results
        if len(results) != len(wanted):
            raise KernelError(
                f"{self._name}: the op has {len(wanted)} outputs, "
                f"but the kernel returned {len(results)}"
            )
        by_place = dict(zip(wanted, results, strict=True))
        return [by_place.get(i) for i in range(count)]
