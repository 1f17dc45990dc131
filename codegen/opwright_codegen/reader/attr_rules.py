"""Checks the rules that are settled before any shape is: an output's dtype, and its presence."""

from collections.abc import Mapping, Sequence

from opwright_codegen import model
from opwright_codegen.reader.expressions import Expressions, RuleMistakeError, attr_kinds
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_runtime.language import dtypes
from opwright_runtime.language.dtype_rules import DTYPE_FUNCTIONS
from opwright_runtime.language.functions import Kind
from opwright_runtime.language.syntax import RuleSyntaxError, parse


class AttrRules:
    def __init__(
        self, reader: Reader, attrs: Sequence[model.Attr], inputs: Sequence[model.Argument]
    ) -> None:
        self._reader, self._attrs, self._inputs = reader, attrs, inputs
        lengths = {x.length for x in inputs}
        self._kinds = attr_kinds([x for x in attrs if x.name not in lengths])

    def is_dtype(self, node: Node, text: str) -> bool:
        """Whether `text` is a sound dtype rule. If not, the mistake is reported."""
        kinds: dict[str, Kind] = dict.fromkeys(dtypes.SETS, "choices")
        kinds |= dict.fromkeys(dtypes.ALL, "dtype")
        kinds |= self._kinds
        kinds |= {x.name: "dtype" for x in self._attrs if x.type == "dtype" and not x.is_list}
        return self._check(node, text, "dtype", kinds)

    def is_condition(self, node: Node, text: str) -> bool:
        return self._check(node, text, "bool", self._kinds)

    def _check(self, node: Node, text: str, wanted: Kind, kinds: Mapping[str, Kind]) -> bool:
        inputs = self._inputs if wanted == "bool" else ()
        functions = DTYPE_FUNCTIONS if wanted == "dtype" else {}
        try:
            rule = parse(text)
            asked = {x.children[0].text for x in rule.walk() if x.value == "given" and x.children}
            for x in self._inputs:
                if (
                    x.name in rule.names()
                    and x.name not in kinds
                    and not (inputs and x.name in asked)
                ):
                    hint = f"; its dtype is {x.type}" if wanted == "dtype" else ""
                    raise RuleMistakeError(f"this rule cannot read the input '{x.name}'{hint}")
            Expressions(inputs, self._attrs, kinds, functions, strict=True).expect(rule, wanted)
        except RuleSyntaxError as error:
            self._reader.error(node, f"this rule does not parse: {error}")
        except RuleMistakeError as error:
            self._reader.error(node, str(error))
        else:
            return True
        return False
