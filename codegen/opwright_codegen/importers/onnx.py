"""Translates the latest version of each schema in the installed `onnx` package."""

import inspect
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import onnx
from onnx.defs import OpSchema

from opwright_codegen.importers.draft import (
    Draft,
    Spec,
    UnsupportedError,
    dtype_choices,
    float32,
    present,
    require_name,
    summarize,
    tensor_value,
    tidy,
)
from opwright_codegen.rendering.templates import render_folder
from opwright_codegen.views.naming import escape
from opwright_runtime.language import dtypes
from opwright_runtime.tooling import dtype_name

DEPENDENCIES = ("onnx", "google", "typing_extensions", "pil")  # what kernels import, in lower case

_Option = OpSchema.FormalParameterOption
_COUNT = "num_outputs"
# Its docs link to the guides that lie beside them in ONNX's repository.
_LINK_TO_A_GUIDE = re.compile(r"(?<=\]\()(?=\w+\.md[#)])")
_GUIDES = "https://github.com/onnx/onnx/blob/main/docs/"
_TENSORS = {f"tensor({name})": name for name in dtypes.STANDARD}
_TENSORS |= {"tensor(float)": "float32", "tensor(double)": "float64"}
_OPAQUE_TYPES = {
    "seq": ("Sequence", {"class": "builtins:tuple", "doc": "A tuple of arrays, or of maps."}),
    "map": ("Map", {"class": "builtins:dict", "doc": "A dict from ints or strings to scalars."}),
}
_ATTR_TYPES = {"INT": "int", "FLOAT": "float", "STRING": "string", "TENSOR": "tensor"}
_ATTR_TYPES |= {f"{name}S": f"list({kind})" for name, kind in _ATTR_TYPES.items()}


def translate(module: str) -> Draft:
    """`module` is the name that the module of kernels will have."""
    schemas = sorted(onnx.defs.get_all_schemas(), key=lambda schema: (schema.domain, schema.name))
    draft = Draft(f"The operators of ONNX {onnx.__version__}.", len(schemas))
    kernels = {}
    for schema in schemas:
        # The default domain comes first, and so keeps its names.
        name = escape(schema.name, draft.ops)
        try:
            spec = _OpTranslation(require_name(name), schema, draft).spec()
        except UnsupportedError as error:
            draft.skipped.append((name, str(error)))
            continue
        draft.ops[name], kernels[name] = spec | {"kernel": f"{module}:{name}"}, schema
        if name != schema.name:
            draft.renamed.append(f"{schema.name} of {schema.domain}: the op is {name}")
    (draft.files[f"{module}.py"],) = render_folder("import", kernels=kernels, count=_COUNT).values()
    draft.modules = list(draft.files)
    draft.requirements = [f"onnx>={onnx.__version__}"]
    return draft


class _OpTranslation:
    def __init__(self, name: str, schema: OpSchema, draft: Draft) -> None:
        self._name, self._schema, self._draft = name, schema, draft
        self._constraints = {x.type_param_str: x for x in schema.type_constraints}
        self._taken = {x.name for x in schema.inputs} | set(schema.attributes)
        self._variables: dict[str, str] = {}  # what ONNX's are called here
        self._types: Spec = {}
        self._attrs: Spec = {}

    def spec(self) -> Spec:
        schema = self._schema
        for name, attribute in sorted(schema.attributes.items()):
            self._add_attr(name, attribute)
        inputs = {x.name: self._input(x) for x in schema.inputs}
        outputs = {x.name: self._output(x) for x in schema.outputs}
        return present(
            group=self._group(),
            **summarize(self._name, _doc(schema.doc)),
            deprecated=schema.deprecated and f"ONNX dropped it in version {schema.since_version}.",
            types=self._types,
            inputs=inputs,
            attrs=self._attrs,
            outputs=outputs,
        )

    def _group(self) -> str | None:
        """The domain, or in the default one the folder in which ONNX defines the op."""
        if self._schema.domain:
            return re.sub(r"[^\w.]", "_", self._schema.domain.removeprefix("ai.onnx."))
        folder = re.search(r"defs[/\\]([a-z]\w*)[/\\]\w+\.cc$", self._schema.file)
        return folder[1] if folder else None

    def _add_attr(self, name: str, attribute: OpSchema.Attribute) -> None:
        kind = str(attribute.type).removeprefix("AttrType.")
        if kind not in _ATTR_TYPES:
            noun = f"{kind.lower().replace('_', ' ')}, which no type of attr holds"
            if attribute.required:
                raise UnsupportedError(f"its attribute {name} is a {noun}")
            self._draft.lose(f"{self._name}.{name}", f"Optional attributes that are a {noun}")
            return
        spec: Spec = {"type": _ATTR_TYPES[kind]}
        if attribute.default_value.type:
            spec["default"] = _value(onnx.helper.get_attribute_value(attribute.default_value))
        elif not attribute.required:
            spec["optional"] = True
        self._attrs[name] = spec | present(doc=_doc(attribute.description))

    def _allowed(self, parameter: OpSchema.FormalParameter) -> str | list[str]:
        """An opaque type, or the dtypes of a tensor."""
        constraint = self._constraints.get(parameter.type_str)
        texts = constraint.allowed_type_strs if constraint else [parameter.type_str]
        by_kind = defaultdict(list)
        for text in texts:
            by_kind[text.partition("(")[0]].append(text)
        kind = next((x for x in ("tensor", *_OPAQUE_TYPES) if x in by_kind), None)
        kept = [_TENSORS[text] for text in texts if text in _TENSORS]
        if kind is None or (kind == "tensor" and not kept):
            raise UnsupportedError(f"{parameter.name} has only types such as {texts[0]}")
        subject = f"{self._name}.{parameter.name}"
        for other in by_kind.keys() - {kind}:
            self._draft.lose(subject, f"The choice of {other}(...) where a {kind} will do too")
        if kind != "tensor":
            name, self._draft.opaque_types[name] = _OPAQUE_TYPES[kind]
            return name
        if len(kept) < len(by_kind[kind]):
            self._draft.lose(subject, "Choices of a dtype that has no name here, such as float8")
        return kept

    def _input(self, parameter: OpSchema.FormalParameter) -> Spec:
        allowed, variadic = self._allowed(parameter), parameter.option == _Option.Variadic
        mixed = variadic and not parameter.is_homogeneous and not isinstance(allowed, str)
        if isinstance(allowed, str) or len(allowed) == 1:
            item, mixed = _only(allowed), False
        elif mixed:
            item = self._declare(f"{parameter.type_str}s", parameter, allowed)
        else:
            if parameter.type_str not in self._variables:
                name = self._declare(parameter.type_str, parameter, allowed)
                self._variables[parameter.type_str] = name
            item = self._variables[parameter.type_str]
        spec: Spec = {"type": f"{'mixed' if mixed else 'list'}({item})" if variadic else item}
        if variadic and parameter.min_arity:
            spec["length"] = length = self._fresh("N")
            self._attrs[length] = {"type": "int", "values": [f"{length} >= {parameter.min_arity}"]}
        return spec | _common(parameter)

    def _output(self, parameter: OpSchema.FormalParameter) -> Spec:
        allowed = self._allowed(parameter)
        item = self._variables.get(parameter.type_str) if parameter.is_homogeneous else None
        if item is None:
            # No input gives its dtype, so the kernel does, by an attribute or by the data.
            item = _only(allowed) if isinstance(allowed, str) else _smallest_set(allowed)
        if parameter.option != _Option.Variadic:
            return {"type": item} | _common(parameter)
        # A node has as many outputs as it has names for them. A call has to say.
        rule, doc = f"{_COUNT} >= {parameter.min_arity}", f"How many items `{parameter.name}` has."
        self._attrs[_COUNT] = {"type": "int", "values": [rule], "doc": doc}
        return {"type": f"list({item})", "length": _COUNT} | _common(parameter)

    def _fresh(self, name: str) -> str:
        name = escape(name, self._taken)
        self._taken.add(name)
        return name

    def _declare(self, name: str, parameter: OpSchema.FormalParameter, allowed: list[str]) -> str:
        name = self._fresh(name)
        doc = _doc(self._constraints[parameter.type_str].description)
        self._types[name] = present(one_of=dtype_choices(allowed), doc=doc)
        return name


def _common(parameter: OpSchema.FormalParameter) -> Spec:
    return present(optional=parameter.option == _Option.Optional, doc=_doc(parameter.description))


def _only(allowed: str | list[str]) -> str:
    return allowed if isinstance(allowed, str) else allowed[0]


def _smallest_set(allowed: Collection[str]) -> str:
    candidates = {name: (name,) for name in allowed} | dtypes.SETS
    covering = [name for name, members in candidates.items() if set(allowed) <= set(members)]
    return min(covering, key=lambda name: len(candidates[name]))


def _doc(text: str | None) -> str:
    return _LINK_TO_A_GUIDE.sub(_GUIDES, tidy(inspect.cleandoc(text or "")))


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return [_value(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        array = onnx.numpy_helper.to_array(value)
        return tensor_value(array, dtype_name(array.dtype))
    if isinstance(value, float):
        return float32(value)
    return value.decode() if isinstance(value, bytes) else value
