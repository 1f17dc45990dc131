"""What an op takes and returns. The generator's model adds docs and names to these classes."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from opwright_runtime._language import dtypes

# A `list` holds tensors of one dtype. In a `mixed` one each has its own.
Form: TypeAlias = Literal["single", "list", "mixed"]
AttrType: TypeAlias = Literal[
    "int", "float", "bool", "string", "dtype", "shape", "tensor", "function"
]
# Where an attr's value comes from:
# - `given` by the caller;
# - `implied` by an input's dtype or length, and so no parameter in any language;
# - `checked` against an opaque input's dtype: optional in Python, a parameter in Java and C++.
Role: TypeAlias = Literal["given", "implied", "checked"]


@dataclass(frozen=True)
class Argument:
    """An input or an output."""

    name: str
    # A type variable, a dtype or a set of dtypes. For an opaque type it describes the `dtype`
    # of the object, and may be None.
    type: str | None = None
    _: KW_ONLY
    opaque: str | None = None
    form: Form = "single"
    length: str | None = None  # the int attr that holds a list's length
    stored: str | None = None  # the size that counts an opaque value's entries
    optional: bool = False
    reference: bool = False  # the kernel may write to it
    shape: str | None = None
    values: Sequence[str] = ()
    advice: Mapping[str, str] | None = None  # for a caller who breaks one of `values`, by rule

    @property
    def is_list(self) -> bool:
        return self.form != "single"


@dataclass(frozen=True)
class Attr:
    """A value that is fixed when the op is built. Type variables are attrs of type `dtype`."""

    name: str
    type: AttrType
    _: KW_ONLY
    is_list: bool = False
    default: Any = None  # None: there is no default
    optional: bool = False  # may be left out although it has no default
    one_of: Sequence[Any] = ()
    values: Sequence[str] = ()
    advice: Mapping[str, str] | None = None  # for a caller who breaks one of `values`, by rule

    @property
    def required(self) -> bool:
        return self.default is None and not self.optional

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
        variable = self.variable(argument)
        return variable.dtypes if variable else dtypes.expand([argument.type or "any"])

    @cached_property
    def _roles(self) -> dict[str | None, Role]:
        roles: dict[str | None, Role] = {x.type: "checked" for x in self.inputs if x.opaque}
        roles.update({x.type: "implied" for x in self.inputs if not x.opaque})
        roles = {name: role for name, role in roles.items() if name in self.variables}
        roles.update({x.length: "implied" for x in self.inputs})
        return roles

    def role(self, attr: Attr) -> Role:
        return self._roles.get(attr.name, "given")

    @cached_property
    def parameters(self) -> tuple[AttrT, ...]:
        """The attrs that a caller may pass."""
        return tuple(attr for attr in self.attrs if self.role(attr) != "implied")
