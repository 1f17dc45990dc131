"""Writes a drawn call as Python that an author can paste."""

from typing import Any

import numpy as np

from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.targets.python.examples import passed
from opwright_codegen.targets.python.habits import omits_absent
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.parameters import (
    KEYWORDS,
    Kind,
    argument_name,
)
from opwright_codegen.targets.python.text import literal
from opwright_codegen.testing.cases import Case, OpOutput, items_of
from opwright_codegen.testing.comparison import listed
from opwright_codegen.testing.runner import DEVICE, CallSetup
from opwright_codegen.testing.slopes import TensorRef
from opwright_codegen.views.naming import escape
from opwright_runtime.tooling import Array, dtype_name

_MODULES = ("np", "os", "ml_dtypes", "cupy", "torch", "jax", "float", "complex", "object")


class Scripts:
    def __init__(self, project: Project, names: Names) -> None:
        self._project, self._names = project, names
        self._taken = {*KEYWORDS, *_MODULES, project.python_package.partition(".")[0]}
        self._imports: dict[str, str] = {}  # the module of each function that has been called
        self._latest: tuple[Case | None, list[str]] = None, []

    def call(self, op: Op, case: Case, setup: CallSetup) -> str:
        lines = self._assignments(op, case)
        for x in op.inputs:
            variable = self._variable(x)
            for i, item in enumerate(items_of(case.inputs.get(x.name))):
                target = f"{variable}[{i}]" if x.is_list else variable
                if setup.layout and x.name in setup.inputs and setup.layout.suits(item):
                    lines.append(f"{target} = {setup.layout.source.format(target)}")
                elif setup.backend == DEVICE and isinstance(item, np.ndarray):
                    lines.append(f"{target} = cupy.asarray({target})")
        if {"numpy", "numba"} <= {x.backend for x in op.kernels} and setup.backend != DEVICE:
            lines.insert(0, f'os.environ["OPWRIGHT_BACKEND"] = "{setup.backend}"')
        return self._program([*lines, self._call(op, case, self._variables(op, case))])

    def gradient(
        self, op: Op, case: Case, place: TensorRef, weights: dict[TensorRef, Array], library: str
    ) -> str:
        x = next(x for x in op.inputs if x.name == place.name)
        target = str(TensorRef(self._variable(x), place.item))
        inputs = self._variables(op, case)
        leaf, result = (escape(x, {*inputs.values(), *self._taken}) for x in ("leaf", "result"))
        call = self._call(op, case, inputs)
        outputs = ", ".join(
            self._output(op, result, y.name, {name for name, _ in weights})
            + ("" if item is None else f"[{item}]")
            + (".__opaque_arrays__()[0]" if y.opaque else "")
            for name, item in weights
            for y in op.outputs
            if y.name == name
        )
        convert = "torch.tensor" if library == "torch" else "jax.numpy.asarray"
        grads = ", ".join(f"{convert}({_array(w)})" for w in weights.values())
        start, value = target, leaf
        if x.opaque:
            start = f"{target}.__opaque_arrays__()[0]"
            rest = f"*map({convert}, {target}.__opaque_arrays__()[1:])"
            value = f"{target}.__opaque_from_arrays__([{leaf}, {rest}], {target}.shape)"
        body = [f"{target} = {value}", f"{result} = {call}"]
        if library == "torch":
            body.insert(0, f"{leaf} = torch.tensor({start}, requires_grad=True)")
            body.append(f"torch.autograd.grad([{outputs}], {leaf}, [{grads}])")
        else:
            variable = self._variable(x)
            body = [
                'jax.config.update("jax_enable_x64", True)',
                f"def outputs_of({leaf}, {variable}={variable}):",
                *(f"    {line}" for line in [*body, f"return [{outputs}]"]),
                "",
                f"jax.vjp(outputs_of, {start})[1]([{grads}])",
            ]
        return self._program([*self._assignments(op, case), *body])

    def _program(self, lines: list[str]) -> str:
        text = "\n".join(lines)
        imports = [f"import {x}" for x in _MODULES[1:6] if f"{x}." in text]
        imports += ["import numpy as np"] if "np." in text else []
        modules = {module for function, module in self._imports.items() if f"{function}(" in text}
        return "\n".join([*imports, *sorted(f"import {x}" for x in modules), text])

    def _variable(self, x: Argument) -> str:
        return escape(argument_name(x), self._taken)

    def _variables(self, op: Op, case: Case) -> dict[str, str]:
        return {x.name: self._variable(x) for x in op.inputs if x.name in case.inputs}

    def _assignments(self, op: Op, case: Case) -> list[str]:
        if self._latest[0] is not case:  # One case is passed in many ways.
            given = self._variables(op, case).items()
            self._latest = case, [f"{v} = {self._value(case.inputs[k])}" for k, v in given]
        return list(self._latest[1])

    def _call(self, op: Op, case: Case, inputs: dict[str, str]) -> str:
        endpoint, parameters = self._names.usual(op)
        texts: dict[Argument | Attr | None, str] = {}
        spread = [x.argument for x in parameters if x.kind is Kind.SPREAD]
        for x in op.inputs:
            if x.name in inputs:  # A list that is spread loses its brackets.
                texts[x] = f"[*{inputs[x.name]}]" if x in spread else inputs[x.name]
        for attr in op.given_attrs:
            if attr.name in case.attrs:
                texts[attr] = self._value(case.attrs[attr.name])
        items = ", ".join(passed(op, parameters, texts))
        function = self._names.public(endpoint)
        self._imports[function] = self._names.module_to_import(endpoint)
        return f"{function}({items})"

    def _output(self, op: Op, result: str, name: str, present: set[str]) -> str:
        if len(op.outputs) == 1:
            return result
        output = next(x for x in op.outputs if x.name == name)
        if omits_absent(self._project, op):  # The result may be a plain tuple, or the only output.
            place = [x for x in op.outputs if x.name in present or not x.optional].index(output)
            return f"({result} if isinstance({result}, tuple) else [{result}])[{place}]"
        return f"{result}.{argument_name(output)}"

    def _value(self, value: Any) -> str:
        if isinstance(value, OpOutput):
            op = self._project.op(value.op)
            inputs = {name: self._value(x) for name, x in value.case.inputs.items()}
            call = self._call(op, value.case, inputs)
            return self._output(op, call, value.output, {value.output})
        if isinstance(value, list | tuple):
            items = ", ".join(map(self._value, value))
            if isinstance(value, list):
                return f"[{items}]"
            return f"({items},)" if len(value) == 1 else f"({items})"
        return _array(value) if isinstance(value, np.ndarray) else literal(value)


def _array(array: Array) -> str:
    name = dtype_name(array.dtype)
    if array.dtype.kind == "U":  # Only a loose input has one.
        return f"np.array({array.tolist()!r})"
    dtype = {"string": "object", "bfloat16": "ml_dtypes.bfloat16"}.get(name, f"np.{name}")
    dtype = literal([(name, name[1:])]) if array.dtype.names else dtype
    if not array.size:
        return f"np.empty({array.shape}, {dtype})"
    if array.size > 8 and array.dtype.kind in "biuf" and not any(array.tobytes()):
        return f"np.zeros({array.shape}, {dtype})"
    is_plain = array.dtype.kind in "biu" or (array.dtype.kind == "f" and np.isfinite(array).all())
    return f"np.array({(repr if is_plain else literal)(listed(array))}, {dtype})"
