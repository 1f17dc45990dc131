"""What an op takes and returns. The generator's model adds docs and names to these classes."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from opwright_runtime.language import dtypes
from opwright_runtime.language.caching import cached_property
from opwright_runtime.language.dtype_rules import derivable
from opwright_runtime.language.scope import Single
from opwright_runtime.language.syntax import Node, parse

# A `list` holds tensors of one dtype. In a `mixed` one each has its own.
Form: TypeAlias = Literal["single", "list", "mixed"]
AttrType: TypeAlias = Literal[
    "int", "float", "bool", "string", "dtype", "shape", "tensor", "function", "value"
]
# Where an attr's value comes from:
# - `given` by the caller;
# - `implied` by an input's dtype or length, and so no parameter in any language;
# - `checked` against an opaque input's dtype: optional in Python, a parameter in Java and C++.
Role: TypeAlias = Literal["given", "implied", "checked"]
NEEDS = ("writable", "contiguous", "fortran")


class ArgumentKind(Enum):
    """What happens to an argument between a Python caller and the kernel."""

    TENSOR = auto()  # it is converted to an array, and checked
    OPAQUE = auto()  # it is checked, as an instance of its class
    ATTR = auto()  # it is converted to its type, and checked
    LOOSE = auto()  # it passes as it is, and no rule reads it


class OpKind(Enum):
    TIGHT = auto()  # nothing is loose, so other libraries' arrays can be traced through it
    MIXED = auto()
    LOOSE = auto()  # everything is loose, so there is nothing to check


@dataclass(frozen=True)
class Argument:
    """An input or an output."""

    name: str
    # A type variable, a dtype, a set of dtypes or, for an output, a dtype rule. For an opaque type
    # it describes the `dtype` of the object, and may be None.
    type: str | None = None
    _: KW_ONLY
    opaque: str | None = None
    form: Form = "single"
    length: str | None = None  # the int attr that holds a list's length; for an output, any rule
    stored: str | None = None  # the size that counts an opaque value's entries
    optional: bool = False
    reference: bool = False  # the kernel may write to it
    needs: Sequence[str] = ()  # what the kernel needs of an input's memory, from `NEEDS`
    default: Any = None  # of an optional input: what stands in when it is left out
    weak: bool = False  # a Python scalar reaches the kernel as it is
    or_scalar: bool = False  # a vector that may be given as a scalar, which is then its one value
    present_if: str | None = None  # of an optional output: a condition on the attrs
    view: bool = False  # the output may share memory with an input
    loose: bool = False  # between a Python caller and the kernel, it passes as it is
    shape: str | None = None
    values: Sequence[str] = ()
    advice: Mapping[str, str] | None = None  # for a caller who breaks one of `values`, by rule

    @property
    def is_list(self) -> bool:
        return self.form != "single"

    @property
    def kind(self) -> ArgumentKind:
        if self.loose:
            return ArgumentKind.LOOSE
        return ArgumentKind.OPAQUE if self.opaque else ArgumentKind.TENSOR


@dataclass(frozen=True)
class Attr:
    """A value that is fixed when the op is built. Type variables are attrs of type `dtype`."""

    name: str
    type: AttrType
    _: KW_ONLY
    is_list: bool = False
    default: Any = None  # None: there is no default
    optional: bool = False  # may be left out although it has no default
    refuses_none: bool = False  # otherwise None means its default, as in TensorFlow
    nullable: bool = False  # has a default, but None makes it absent
    single: Literal["kept", "listed"] | None = None  # how a kernel gets one item given for a list
    # Of a type variable: its inputs are cast to a common dtype. A name is where integers go.
    promote: bool | str = False
    loose: bool = False  # from a Python caller, it reaches the kernel as it is
    kernel_default: bool = False  # of a loose one: None is a value, and `...` leaves it out
    one_of: Sequence[Any] = ()
    values: Sequence[str] = ()
    advice: Mapping[str, str] | None = None  # for a caller who breaks one of `values`, by rule

    @property
    def kind(self) -> ArgumentKind:
        return ArgumentKind.LOOSE if self.loose else ArgumentKind.ATTR

    @property
    def required(self) -> bool:
        return self.default is None and not self.optional

    @property
    def may_be_absent(self) -> bool:
        return self.optional or self.nullable

    def as_rules_see(self, value: Any) -> Any:
        """Of a tensor or a free value, which may have no hash, rules ask only if it is there."""
        if value is None or self.type not in ("tensor", "value"):
            return value
        return (None,) * len(value) if self.is_list else True

    @cached_property
    def dtypes(self) -> tuple[str, ...]:
        """What a `dtype` attr allows."""
        return dtypes.expand(self.one_of or ("any",))


@dataclass(frozen=True)
class Requirement:
    """A condition on several arguments, with advice for the caller who breaks it."""

    rule: str
    message: str = ""


ArgumentT = TypeVar("ArgumentT", bound=Argument, covariant=True)
AttrT = TypeVar("AttrT", bound=Attr, covariant=True)


@dataclass(frozen=True, eq=False)
class Signature(Generic[ArgumentT, AttrT]):
    name: str
    inputs: Sequence[ArgumentT]
    attrs: Sequence[AttrT]
    outputs: Sequence[ArgumentT]
    requires: Sequence[Requirement]

    @cached_property
    def variables(self) -> dict[str, AttrT]:
        return {attr.name: attr for attr in self.attrs if attr.type == "dtype"}

    def variable(self, argument: Argument) -> AttrT | None:
        """The type variable of an argument, or inside its opaque type."""
        return self.variables.get(argument.type or "")

    def dtypes(self, argument: Argument) -> tuple[str, ...]:
        """The dtypes that an argument may have."""
        rule = self.dtype_rule(argument)
        if rule is None:
            return self._named_dtypes(argument.type or "any")
        return dtypes.expand(derivable(rule, self._named_dtypes))

    def _named_dtypes(self, name: str) -> tuple[str, ...]:
        return self.variables[name].dtypes if name in self.variables else dtypes.expand([name])

    def dtype_rule(self, argument: Argument) -> Node | None:
        """An output's type, if it is more than a name."""
        return None if (argument.type or "any").isidentifier() else parse(argument.type or "")

    @cached_property
    def typing_attrs(self) -> tuple[AttrT, ...]:
        """The parameters on which dtypes depend."""
        rules = filter(None, map(self.dtype_rule, self.outputs))
        read = {name for rule in rules for name in rule.names()}
        return tuple(x for x in self.tight_parameters if x.type == "dtype" or x.name in read)

    @cached_property
    def _roles(self) -> dict[str | None, Role]:
        roles: dict[str | None, Role] = {x.type: "checked" for x in self.inputs if x.opaque}
        roles.update({x.type: "implied" for x in self.inputs if not x.opaque})
        roles = {name: role for name, role in roles.items() if name in self.variables}
        roles.update({x.length: "implied" for x in self.inputs})
        return roles

    @cached_property
    def kind(self) -> OpKind:
        kinds = {x.kind for x in (*self.inputs, *self.outputs)} | {x.kind for x in self.parameters}
        if ArgumentKind.LOOSE not in kinds:
            return OpKind.TIGHT
        return OpKind.LOOSE if len(kinds) == 1 else OpKind.MIXED

    @property
    def has_loose(self) -> bool:
        return self.kind is not OpKind.TIGHT

    @cached_property
    def tight_inputs(self) -> tuple[ArgumentT, ...]:
        return tuple(x for x in self.inputs if not x.loose)

    @cached_property
    def tight_parameters(self) -> tuple[AttrT, ...]:
        return tuple(x for x in self.parameters if not x.loose)

    @cached_property
    def tight_outputs(self) -> tuple[ArgumentT, ...]:
        """All of the outputs, or none."""
        return tuple(x for x in self.outputs if not x.loose)

    @cached_property
    def tensor_inputs(self) -> tuple[tuple[int, ArgumentT], ...]:
        """Those that are converted to arrays, each with its place among the inputs."""
        return tuple((i, x) for i, x in enumerate(self.inputs) if x.kind is ArgumentKind.TENSOR)

    @cached_property
    def has_loose_result(self) -> bool:
        """Whether a Python caller gets the kernel's own result, whatever it is."""
        return any(x.loose for x in self.outputs)

    @cached_property
    def passes_callers_arrays(self) -> bool:
        """Whether the kernel gets any of the caller's arrays itself, and not a read-only view."""
        has_view = any(x.view for x in self.outputs)
        return has_view or any(x.reference or x.loose for x in self.inputs)

    def rule_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """To rules, one item that is given in place of a list is a list of one."""
        singles = {
            x.name: Single([values[x.name]])
            for x in self.attrs
            if x.single and not isinstance(values.get(x.name), tuple | None)
        }
        return {**values, **singles}

    def role(self, attr: Attr) -> Role:
        return self._roles.get(attr.name, "given")

    @cached_property
    def parameters(self) -> tuple[AttrT, ...]:
        """The attrs that a caller may pass."""
        return tuple(attr for attr in self.attrs if self.role(attr) != "implied")
