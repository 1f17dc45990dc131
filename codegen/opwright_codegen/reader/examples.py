"""Reads examples, and gives each tensor in them the dtype that it would have in Python."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from opwright_codegen import model
from opwright_codegen.console.diagnostics import nearest, suggestion
from opwright_codegen.reader import keys, nodes
from opwright_codegen.reader.example_types import (
    attr_values,
    found_default,
    found_plain,
    keeps_its_dtype,
    natural_typing,
)
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_codegen.reader.ops import Draft
from opwright_codegen.reader.spellings import is_nothing
from opwright_codegen.reader.values import (
    Literal,
    make_tensor,
    means_no_value,
    read_attr_value,
    read_literal,
)
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import RuleError
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import parse
from opwright_runtime.language.unify import Found, Typing, unify

_Declared: TypeAlias = model.Argument | model.Attr


class _SkipError(Exception):
    """The example has a mistake, which has been reported, or uses an op that has one."""


class ExampleReader:
    def __init__(self, reader: Reader, drafts: Mapping[str, Draft], complete: bool) -> None:
        """`complete` says that `drafts` has every op of the project."""
        self._reader, self._drafts, self._complete = reader, drafts, complete

    def read(self, draft: Draft) -> tuple[model.Example, ...]:
        examples = []
        for node in self._reader.items(draft.examples):
            fields = self._reader.fields(node, keys.EXAMPLE)
            doc = self._reader.doc(fields.get("doc"))
            tolerance, refusal = self._tolerance(fields.get("tolerance")), self._refusal(fields)
            if refusal is not None:
                doc = "\n\n".join(filter(None, [doc, "This call is refused."]))
                if draft.op.picture and node is self._reader.items(draft.examples)[0]:
                    self._reader.error(node, "the picture shows the first example, so it must work")
            call = None
            with suppress(_SkipError):
                call = self._call(draft.op, fields, node)
            with suppress(_SkipError):
                # Without a call, the outputs are still read for their mistakes.
                known = call or model.Call(draft.op.name, {}, {}, {})
                outputs = self._outputs(draft.op, known, fields.get("outputs"))
                if call:
                    examples.append(
                        model.Example(node.location, doc, call, outputs, tolerance, refusal)
                    )
        return tuple(examples)

    def _tolerance(self, node: Node | None) -> float | None:
        tolerance = None if node is None else self._reader.number(node)
        if node is not None and tolerance is not None and not 0 <= tolerance < 1:
            self._reader.error(node, "a tolerance is at least 0 and below 1, as in 1e-3")
        return tolerance

    def _refusal(self, fields: dict[str, Node]) -> str | None:
        words = self._reader.text(fields.get("refused"))
        if words is None or words.lower() == "false":
            return None
        if words.lower() in ("yes", "no", "on", "off"):
            self._reader.error(fields["refused"], "write true, false, or words of the message")
        for key in fields.keys() & {"outputs", "tolerance"}:
            self._reader.error(fields[key], f"a call that is refused has no '{key}'")
        return "" if words.lower() == "true" else words

    def _fail(self, node: Node, message: str) -> _SkipError:
        self._reader.error(node, message)
        return _SkipError()

    def _by_name(
        self, op: model.Op, node: Node | None, declared: Sequence[_Declared], what: str
    ) -> dict[str, Node]:
        """The values whose names are right, and whose declarations have no mistake."""
        sound = self._drafts[op.name].sound
        names = Counter(x.name for x in declared)
        doubtful = {
            x.name for x in declared if x.location in self._reader.doubtful or names[x.name] > 1
        }
        given: dict[str, Node] = {}
        for key, value in self._reader.entries(node):
            name = key.text if key.text in names else nearest(key.text, names)
            # An op with a mistake may lack an argument that its author did write.
            if name != key.text and (name or sound):
                self._reader.error(
                    key, f"there is no {what} '{key.text}'{suggestion(key.text, names)}"
                )
            elif name and (sound or name not in doubtful):
                given[name] = value
        return given

    def _call(
        self, op: model.Op, fields: dict[str, Node], node: Node, first: Found | None = None
    ) -> model.Call:
        """`first` stands for the first input, in a reading."""
        reader, reports = self._reader, self._reader.diagnostics.reports
        inputs = op.inputs[1:] if first else op.inputs
        what = f"argument of {op.name} called"
        args = self._by_name(op, fields.get("args"), [*inputs, *op.parameters], what)
        args |= self._by_name(op, fields.get("types"), [*op.variables.values()], "type variable")
        sound = self._drafts[op.name].sound
        missing = [x.name for x in inputs if not x.optional and x.name not in args]
        missing += [x.name for x in op.given_attrs if x.required and x.name not in args]
        if missing and sound and reader.diagnostics.reports == reports:
            reader.error(node, f"this call of {op.name} lacks {', '.join(missing)}")
        written = [x for x in op.attrs if x.name in args]
        nulls = {x.name for x in written if x.may_be_absent and means_no_value(x, args[x.name])}
        attrs = {
            x.name: read_attr_value(reader, x, args[x.name]) for x in written if x.name not in nulls
        }
        operands = {}
        for x in inputs:
            if x.name in args and not (x.optional and is_nothing(args[x.name])):
                try:
                    items = self._items(x, args[x.name])
                    operands[x.name] = [self._operand(x, item, op.dtypes(x)) for item in items]
                except _SkipError:
                    sound = False

        found: dict[str, Any] = {op.inputs[0].name: first} if first and first.name else {}
        for x in inputs:
            each = [self._found(op, x, operand) for operand in operands.get(x.name, [])]
            if x.name in operands and None not in each:
                found[x.name] = each if x.is_list else each[0]
            elif x.default is not None and x.name not in operands:
                found[x.name] = found_default(x.default)
        values_of_attrs = attr_values(op, attrs, nulls)
        chosen = {name: value for name, value in attrs.items() if name in op.variables}
        chosen |= {k: v for k, v in values_of_attrs.items() if k not in op.variables}
        try:
            typing = unify(op, found, chosen)
        except (TypeError, RuleError) as error:
            raise self._fail(node, str(error)) from None
        natural = natural_typing(op, found, chosen, operands)

        values: dict[str, Any] = {}
        for x in inputs:
            if x.name in operands:
                made = tuple(
                    operand
                    if not isinstance(operand, Literal)
                    else self._own_tensor(op, x, operand)
                    if keeps_its_dtype(op, x, chosen, operand)
                    else self._tensor(operand, typing, natural, x, i)
                    for i, operand in enumerate(operands[x.name])
                )
                values[x.name] = made if x.is_list else made[0]
        if not sound or reader.diagnostics.reports > reports:
            raise _SkipError
        attrs |= {x.name: typing.variables.get(x.name) for x in op.attrs if op.role(x) == "checked"}
        given = {x.name: attrs[x.name] for x in op.parameters if attrs.get(x.name) is not None}
        given |= {x.name: None for x in op.attrs if x.nullable and x.name in nulls}
        scope = Scope(dict.fromkeys(values), op.rule_values(values_of_attrs))
        try:
            absent = [
                x for x in op.outputs if x.present_if and not scope.evaluate(parse(x.present_if))
            ]
        except RuleError as error:
            raise self._fail(node, str(error)) from None
        return model.Call(
            op.name,
            values,
            given,
            typing.variables,
            typing.outputs,
            frozenset(x.name for x in absent),
        )

    def _own_tensor(self, op: model.Op, x: model.Argument, literal: Literal) -> model.Tensor:
        natural = dtypes.HOLDERS[literal.content(op.dtypes(x))][0]
        dtype = literal.dtype or natural
        is_plain = dtype == natural and literal.shape and 0 not in literal.shape[:-1]
        return make_tensor(self._reader, literal, dtype, pinned=not is_plain)

    def _tensor(
        self, literal: Literal, typing: Typing, natural: Typing | None, x: model.Argument, i: int
    ) -> model.Tensor:
        def dtype_in(typing: Typing) -> str:
            dtype: str = typing.inputs[x.name][i] if x.is_list else typing.inputs[x.name]
            return dtype

        # Nested lists cannot spell the sizes that follow a zero.
        pinned = natural is None or dtype_in(natural) != dtype_in(typing) or 0 in literal.shape[:-1]
        # These reach the kernel as they are, so a list cannot stand for an array.
        pinned |= x.reference or bool(x.loose and literal.dtype)
        return make_tensor(self._reader, literal, dtype_in(typing), pinned)

    def _items(self, argument: model.Argument, node: Node) -> list[Node]:
        if not argument.is_list:
            return [node]
        if not isinstance(node, nodes.Sequence):
            raise self._fail(node, f"'{argument.name}' is a list of tensors")
        return node.items

    def _other_op(self, node: Node, section: keys.Section) -> tuple[model.Op, dict[str, Node]]:
        fields = self._reader.fields(node, section)
        name = self._reader.text(fields.get("op"))
        if name is not None and name not in self._drafts and self._complete:
            raise self._fail(
                fields["op"], f"there is no op '{name}'{suggestion(name, self._drafts)}"
            )
        draft = None if name is None else self._drafts.get(name)
        if not (draft and draft.sound and draft.well_named):
            raise _SkipError
        return draft.op, fields

    def _operand(
        self, argument: model.Argument, node: Node, allowed: tuple[str, ...]
    ) -> Literal | model.Result:
        if isinstance(node, nodes.Mapping) and "op" in node.entries:
            op, fields = self._other_op(node, keys.RESULT)
            outputs = {x.name: x for x in op.outputs if not x.is_list}
            name = self._reader.text(fields.get("output"))
            name = name or (op.outputs[0].name if len(op.outputs) == 1 else "")
            if name not in outputs:
                hint = suggestion(name, outputs)
                raise self._fail(node, f"'output' must name a single output of {op.name}{hint}")
            if outputs[name].opaque != argument.opaque:
                wanted = argument.opaque or "tensor"
                raise self._fail(
                    node, f"'{argument.name}' takes a {wanted}, and '{name}' is not one"
                )
            return model.Result(self._call(op, fields, node), name)
        if argument.opaque:
            message = f"a {argument.opaque} is another op's result: write {{op: Name, args: ...}}"
            raise self._fail(node, message)
        if literal := read_literal(self._reader, node, allowed):
            return literal
        raise _SkipError

    def _found(
        self, op: model.Op, x: model.Argument, operand: Literal | model.Result
    ) -> Found | None:
        if isinstance(operand, Literal):
            if operand.dtype:
                return Found(operand.dtype)
            return found_plain(op, x, operand)
        source = self._drafts[operand.call.op].op
        output = next(y for y in source.outputs if y.name == operand.output)
        dtype = _certain_dtype(source, operand.call, output)
        return Found(dtype) if dtype and x.type else None

    def _outputs(self, op: model.Op, call: model.Call, node: Node | None) -> dict[str, Any]:
        reports = self._reader.diagnostics.reports
        given = self._by_name(op, node, op.outputs, f"output of {op.name} called")
        outputs, sound = {}, True
        for x in op.outputs:
            if x.name not in given or (x.optional and is_nothing(given[x.name])):
                continue
            if x.name in call.absent:
                self._reader.error(given[x.name], f"'{x.name}' is there only if {x.present_if}")
            else:
                try:
                    items = enumerate(self._items(x, given[x.name]))
                    each = tuple(self._expected(op, call, x, i, item) for i, item in items)
                    outputs[x.name] = each if x.is_list else each[0]
                except _SkipError:
                    sound = False
        if not sound or self._reader.diagnostics.reports > reports:
            raise _SkipError
        return outputs

    def _expected(
        self, op: model.Op, call: model.Call, output: model.Argument, item: int, node: Node
    ) -> model.Tensor | model.Reading:
        dtype = _certain_dtype(op, call, output, item)
        if output.opaque:
            if output.is_list or not (isinstance(node, nodes.Mapping) and "op" in node.entries):
                hint = "check a single one through another op: {op: Name, outputs: ...}"
                raise self._fail(node, f"'{output.name}' is a {output.opaque}; {hint}")
            other, fields = self._other_op(node, keys.READING)
            if (
                not other.inputs
                or other.inputs[0].opaque != output.opaque
                or other.inputs[0].is_list
            ):
                raise self._fail(node, f"the first input of {other.name} is not a {output.opaque}")
            reading = self._call(
                other, fields, node, Found(dtype if dtype and other.inputs[0].type else "")
            )
            return model.Reading(reading, self._outputs(other, reading, fields.get("outputs")))
        allowed = op.dtypes(output)
        literal = read_literal(self._reader, node, (dtype,) if dtype else allowed)
        if literal is None:
            raise _SkipError
        if literal.dtype and literal.dtype not in ([dtype] if dtype else allowed):
            raise self._fail(node, f"'{output.name}' cannot have dtype {literal.dtype} here")
        dtype = literal.dtype or dtype
        guess = dtypes.choose([literal.content(allowed)], allowed) or allowed[0]
        return make_tensor(self._reader, literal, dtype or guess, pinned=dtype is not None)


def _certain_dtype(
    op: model.Op, call: model.Call, output: model.Argument, item: int = 0
) -> str | None:
    bound = call.output_types.get(output.name)
    if isinstance(bound, tuple):
        return bound[item] if item < len(bound) else None
    allowed = op.dtypes(output)
    return bound or (allowed[0] if len(allowed) == 1 else None)
