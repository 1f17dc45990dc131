"""A module's stub, whose overloads tell a type checker more than one signature can.

Tensors in give tensors out, and the inputs' dtypes give the outputs'.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.targets.python import dtype_cases, text
from opwright_codegen.targets.python.annotations import Annotations
from opwright_codegen.targets.python.functions import FunctionWriter
from opwright_codegen.targets.python.habits import gives_plain_tuple, omits_absent
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.parameters import result_field
from opwright_runtime.language import dtypes
from opwright_runtime.language.signature import OpKind

_MAX_FOREIGN = 3  # inputs of one op that are tried for being another library's

_Narrowed = Mapping[Argument | Attr, tuple[str, bool]]  # an annotation, and if it may be left out


class Stub:
    def __init__(self, project: Project, names: Names, imports: Imports, raw: bool) -> None:
        self._project, self._names, self._imports, self._raw = project, names, imports, raw
        # The name and the source of each group of dtypes.
        self.declarations: dict[tuple[Sequence[str], bool], tuple[str, str]] = {}
        self.classes: dict[str, str] = {}

    def function(self, name: str, op: Op) -> str:
        writer = FunctionWriter(self._project, self._names, op, self._imports, self._raw)
        annotations = writer.annotations
        variants: list[tuple[_Narrowed, str]] = []
        if op.kind is OpKind.TIGHT:
            variants += self._for_tensors(op, annotations)
        if op.tight_inputs == op.inputs and op.tight_outputs == op.outputs:
            variants += self._for_dtypes(op, annotations)
        headers = [
            *filter(None, (writer.narrowed(name, *x) for x in variants)),
            writer.header(name),
        ]
        decorators = [self._imports["overload"]] if len(headers) > 1 else []
        decorators += filter(None, [writer.deprecation(name)])
        return "\n".join("".join(f"@{x}\n" for x in decorators) + f"{x}: ..." for x in headers)

    def _for_tensors(self, op: Op, annotations: Annotations) -> Iterator[tuple[_Narrowed, str]]:
        tensors = [x for x in op.inputs if not (x.opaque or x.optional)]
        data = [x for x in tensors if not set(op.dtypes(x)).issubset(dtypes.INTEGER)]
        if all(x.opaque for x in op.outputs) or not tensors:
            return
        array = self._imports["A"]
        each = [annotations.output(x, array=array) for x in op.outputs]
        if len(each) == 1:
            returns = each[0]
        elif gives_plain_tuple(self._project, op):
            returns = f"{self._imports['tuple']}[{', '.join(each)}]"
        else:
            returns = f"{self._tuple_class(op, each)}[{array}]"
        if omits_absent(self._project, op):
            returns += f" | {self._imports['Any']}"
        for x in (data or tensors)[:_MAX_FOREIGN]:
            yield {x: (f"{self._imports['Foreign']}[{array}]", False)}, returns

    def _tuple_class(self, op: Op, types: Sequence[str]) -> str:
        name, imports = f"_{self._names.results[op.name]}", self._imports
        lines = [f"class {name}({imports['NamedTuple']}, {imports['Generic']}[{imports['A']}]):"]
        lines += map(result_field, op.outputs, types)
        self.classes[name] = text.indented("\n".join(lines))
        return name

    def _for_dtypes(self, op: Op, annotations: Annotations) -> Iterator[tuple[_Narrowed, str]]:
        imports = self._imports
        for case in dtype_cases.dtype_cases(op):
            narrowed: dict[Argument | Attr, tuple[str, bool]] = {}
            scalars = [annotations.scalar([name]) for name in case.inputs]
            element = self._element(case.inputs, scalars, dtype_cases.AS_INPUTS in case.outputs)
            for x in dtype_cases.deciding_inputs(op) if case.inputs else ():
                narrowed[x] = f"{imports['NDArray']}[{element}]", x.optional and x.default is None
            narrowed |= {x: self._attr(x, values) for x, values in case.attrs.items()}
            spelled = {
                x: element
                if dtype == dtype_cases.AS_INPUTS
                else imports["U"]
                if dtype == dtype_cases.AS_ATTR
                else annotations.scalar([dtype] if dtype in dtypes.ALL else ())
                for x, dtype in zip(op.outputs, case.outputs, strict=True)
                if dtype != dtype_cases.ABSENT
            }
            # As in NumPy's own stubs, arrays that go through a ufunc are taken to have an axis.
            keeps_axes = op.elementwise and bool(case.inputs)
            yield (
                narrowed,
                annotations.returns_of(self._names.results.get(op.name), spelled, keeps_axes),
            )

    def _attr(self, attr: Attr, values: Sequence[Any]) -> tuple[str, bool]:
        if dtype_cases.GIVEN in values:
            return f"{self._imports['DTypeOf']}[{self._imports['U']}]", False
        named = [value for value in values if value is not None]
        parts = [f"{self._imports['Literal']}{text.literal(named)}"] if named else []
        default = None if attr.type == "dtype" else attr.default
        if None in values:
            parts.append("None")
        return " | ".join(parts), default in values

    def _element(self, names: Sequence[str], scalars: Sequence[str], is_carried: bool) -> str:
        """Any of these dtypes. If it is carried to an output, all the inputs must have the same."""
        if len(names) < (2 if is_carried else 3):
            return " | ".join(scalars)
        if (names, is_carried) not in self.declarations:
            words = dtypes.abbreviate([*names, "bfloat16"] if "float16" in names else [*names])
            title = "Or".join(map(str.title, words))
            name = f"_{title if len(words) < 3 else f'Group{len(self.declarations) + 1}'}"
            if is_carried:
                name += "T"
                head = f"{name} = {self._imports['TypeVar']}("
                source = text.bracketed(head, [text.string(name), *scalars], ")")
            else:
                head = f"{name}: {self._imports['TypeAlias']} = "
                source = head + " | ".join(scalars)
                if len(source) > text.WIDTH:
                    source = text.indented(f"{head}(\n" + "\n| ".join(scalars)) + "\n)"
            self.declarations[names, is_carried] = name, source
        return self.declarations[names, is_carried][0]
