"""Calls one op.

`Caller` converts any arguments, and has the interpreter check them. A generated package has a
subclass for each op, whose `call` knows the usual arguments and whose `run` spells the checks out.
Those only ever accept. Whatever they decline comes back here, and so does every message.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any

from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.errors import REFUSALS, refusal
from opwright_runtime._core.foreign import owner
from opwright_runtime._core.inputs import Reader, input_reader
from opwright_runtime._core.interpreter import Interpreter
from opwright_runtime._core.opaque import is_taken_as_it_is
from opwright_runtime._core.placement import runs_on_device
from opwright_runtime._core.routes import make_route
from opwright_runtime._core.specialization import Definition, DeviceSpecialization, Specialization
from opwright_runtime.language.kernel_calls import kernel_keywords
from opwright_runtime.language.scope import Scope

_MAX_COMBINATIONS = 256  # of dtypes, that an op remembers


class Declined(Exception):
    """A generated check does not accept the call, so the interpreter has the last word."""


# A check also declines by failing: a shape of the wrong rank does not unpack, for example.
DECLINED = (Declined, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def present(value: Any) -> Any:
    """Decline a call without this value, where only the interpreter knows what that means."""
    if value is None:
        raise Declined
    return value


def _chained(read: Reader, convert: Any) -> Callable[[Any], Any]:
    return lambda value: convert(read(value)[0])


class Caller:
    # Takes a kernel's function and the usual arguments, and makes the call that the spec writes.
    call_as_written: Callable[..., Any] | None = None

    def __init__(self, op: Any, definition: Definition) -> None:
        signature = definition.signature
        self._op, self._name, self._signature = op, signature.name, signature
        self._definition = definition = definition._replace(call_as_written=self.call_as_written)
        promoted = {name for name, x in signature.variables.items() if x.promote}
        self._input_readers = [
            input_reader(x, definition.opaque_classes.get(x.opaque or ""), x.type in promoted)
            for x in signature.inputs
        ]
        self._attr_readers = [
            attr_reader(x, x.optional or signature.role(x) == "checked")
            for x in signature.parameters
        ]
        typing = {x.name for x in signature.typing_attrs}
        self._typing_attrs = [
            (i, x) for i, x in enumerate(signature.parameters) if x.name in typing
        ]
        self._keywords = kernel_keywords(signature)
        self._interpreter = Interpreter(definition)
        self.result: Any = definition.result
        # By the classes and dtypes of arguments that have been through `call_generally`.
        self.routes: dict[Hashable, Any] = {}

        @lru_cache(_MAX_COMBINATIONS)
        def specialize(on_device: bool, *keys: Hashable) -> Specialization:
            return (DeviceSpecialization if on_device else Specialization)(definition, keys)

        self._specialize = specialize

    def call(self, /, *arguments: Any, **out: Any) -> Any:
        """Take the inputs, then the signature's `parameters`, all by position.

        An op whose kernel fills its outputs also takes `out`, which it may fill and return.
        """
        return self.call_generally(None, *arguments, **out)

    def run(self, specialization: Specialization, /, *arguments: Any, **out: Any) -> Any:
        """Check arguments that have been converted, and run the kernel on them."""
        return self.interpret(specialization, *arguments, **out)

    def call_generally(self, key: Hashable, *arguments: Any, **out: Any) -> Any:
        """With a `key`, the arguments are plain, and later ones like them get a route."""
        if key is None and self._op.has_adapters and (adapter := owner(arguments)) is not None:
            return adapter.call(self._op, arguments)
        try:
            specialization, inputs, attrs = self.prepare(arguments)
            specialization = specialization.for_one_call()
        except REFUSALS as error:
            raise refusal(self._name, error) from None
        result = self.run(specialization, *inputs, *attrs, **out)
        if key is not None:
            if len(self.routes) >= _MAX_COMBINATIONS:
                self.routes.clear()
            general = [
                partial(self.convert_or_refuse, _chained(read, specialization.converters.get(i)))
                for i, read in enumerate(self._input_readers)
            ]
            self.routes[key] = make_route(
                self._signature, specialization, general, arguments, [*inputs, *attrs]
            )
        return result

    def convert_or_refuse(self, convert: Callable[[Any], Any], value: Any) -> Any:
        """For an input on a route, such as a Python int, whose value may not fit its dtype."""
        try:
            return convert(value)
        except REFUSALS as error:
            raise refusal(self._name, error) from None

    def is_plain_opaque(self, type_name: str, value: Any) -> bool:
        return is_taken_as_it_is(self._definition.opaque_classes[type_name], value)

    def read_attrs(self, values: Sequence[Any]) -> list[Any]:
        return [read(values[i]) for i, read in enumerate(self._attr_readers)]

    def prepare(self, arguments: Sequence[Any]) -> tuple[Specialization, list[Any], list[Any]]:
        """Settle the dtypes, and give the inputs and attrs as the kernel takes them."""
        inputs, keys = [], []
        for i, read in enumerate(self._input_readers):
            value, key = read(arguments[i])
            inputs.append(value)
            keys.append(key)
        attrs = self.read_attrs(arguments[len(inputs) :])
        for i, attr in self._typing_attrs:
            keys.append(attr.as_rules_see(attrs[i]))
        specialization = self._specialize(runs_on_device(self._signature, inputs), *keys)
        for i, convert in specialization.converters.items():
            inputs[i] = convert(inputs[i])
        return specialization, inputs, attrs

    def check(self, arguments: Sequence[Any]) -> Scope:
        """Enforce every rule, and give the sizes that they bound."""
        specialization, inputs, attrs = self.prepare(arguments)
        return self._interpreter.check_all(specialization, [*inputs, *attrs])

    def interpret(self, specialization: Specialization, *arguments: Any, out: Any = None) -> Any:
        """Do what `run` does, by reading the op's rules."""
        try:
            expected = self._interpreter.check(specialization, arguments)
        except REFUSALS as error:
            raise refusal(self._name, error) from None
        count = len(self._input_readers)
        inputs, keywords = arguments[:count], {k: arguments[count + i] for k, i in self._keywords}
        shapes = {x.name: s for x, s in zip(self._signature.outputs, expected.shapes, strict=True)}
        try:
            filled = specialization.allocate(shapes, list(inputs), out)
            result = specialization.kernel(*inputs, *filled, **keywords)
        except (ValueError, MemoryError) as error:
            self.explain(error, specialization, *arguments)
            raise
        if self._signature.has_loose_result:
            return result
        outputs = specialization.finish_all(result, inputs, expected.presence)
        self._interpreter.verify(expected, outputs, arguments)
        if self.result:
            return self.result(*outputs)
        return outputs[0] if outputs else None

    def explain(self, error: Exception, specialization: Specialization, *arguments: Any) -> None:
        """Raise what the caller should see of a kernel's error, unless that is the error itself."""
        if isinstance(error, ValueError):
            try:
                self._interpreter.check_the_rest(specialization, arguments)
            except REFUSALS as broken:
                raise refusal(self._name, broken) from error
        if self._definition.wraps_errors:
            raise refusal(self._name, error) from error

    def verify(self, outputs: Sequence[Any], *arguments: Any) -> None:
        """Raise if the outputs break the op's rules, and say how."""
        try:
            expected = self._interpreter.expect(arguments)
        except REFUSALS as error:
            raise refusal(self._name, error) from None
        self._interpreter.verify(expected, outputs, arguments)

    def verify_by_function(self, outputs: Sequence[Any], *arguments: Any) -> None:
        """Raise if the outputs' shapes are not those that the op's shape function gives."""
        self._interpreter.verify_by_function(outputs, arguments)
