"""The frozen, language-neutral model that every target reads.

An attr's value (a default, a choice, an example's argument) is an int, float, bool or str, a
dtype's name, a `ShapeValue`, a `Tensor`, a function's `module:name`, or a tuple of these. An attr
with `single` may have one item in place of the tuple, and one of type `value` nested tuples.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from opwright_codegen.console.diagnostics import Location
from opwright_runtime.language import signature
from opwright_runtime.language.combining import Combine
from opwright_runtime.language.kernel_calls import filled_outputs
from opwright_runtime.language.syntax import parse_shape

Scalar: TypeAlias = bool | int | float | complex | str


@dataclass(frozen=True)
class ShapeValue:
    dims: tuple[int, ...] | None  # None for an unknown rank; -1 for an unknown size


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    data: tuple[Scalar, ...]  # flat, row-major
    # In an argument: plain Python values would take another dtype or shape.
    # In an expected output: the spec or the example fixes the dtype, not the kernel.
    pinned: bool = False

    def nested(self) -> Any:
        """The data as nested lists, or a scalar."""
        items: list[Any] = list(self.data)
        for axis in reversed(range(len(self.shape))):
            size, groups = self.shape[axis], math.prod(self.shape[:axis])
            items = [items[i * size : (i + 1) * size] for i in range(groups)]
        return items[0]


def plain_value(value: Any) -> Any:
    """An attr's value as Python's own types."""
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else value.dims
    if isinstance(value, Tensor):
        return value.nested()
    return tuple(map(plain_value, value)) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class Call:
    """One op applied to data. Both mappings follow the op's order and omit what is left out."""

    op: str
    inputs: Mapping[str, "Operand | tuple[Operand, ...]"]
    # Includes the `checked` types, which Python may leave out. None makes a nullable attr absent.
    attrs: Mapping[str, Any]
    types: Mapping[str, str | tuple[str, ...]]  # every type variable that the call binds
    output_types: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)  # if certain
    absent: frozenset[str] = frozenset()  # the outputs whose `present_if` does not hold


@dataclass(frozen=True)
class Result:
    """An output of another op, used as an argument."""

    call: Call
    output: str


Operand: TypeAlias = Tensor | Result


@dataclass(frozen=True)
class Reading:
    """What an opaque output must give when it is passed to another op, as its first input."""

    call: Call  # its `inputs` leave out the first
    outputs: Mapping[str, "Expected"]


Expected: TypeAlias = Tensor | tuple[Tensor, ...] | Reading


@dataclass(frozen=True)
class Example:
    location: Location
    doc: str
    call: Call
    outputs: Mapping[str, Expected]  # in the op's order; an example may check only some
    tolerance: float | None = None
    refusal: str | None = None  # if the call must be refused: words of the message, or none


@dataclass(frozen=True)
class Setting:
    """The value of an option that is checked after it is read, such as a language's own."""

    value: Any
    location: Location


@dataclass(frozen=True)
class Naming:
    """What a spec says of an op or an argument for one target, or the project file of them all."""

    name: str | None = None
    group: str | None = None
    aliases: tuple[str, ...] = ()  # further `group.Name`s for the same op
    skip: bool = False  # the target leaves the op out
    hidden: bool = False  # generated, but kept out of the index: `Ops`, or the group's module
    options: Mapping[str, Setting] = field(default_factory=dict, compare=False)
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Named:
    location: Location
    namings: Mapping[str, Naming]

    # A signature's classes compare by value, and an output may be declared just like an input.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def naming(self, target: str) -> Naming:
        return self.namings.get(target, _NO_NAMING)


_NO_NAMING = Naming()


@dataclass(frozen=True, kw_only=True, eq=False)
class Argument(Named, signature.Argument):
    doc: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Attr(Named, signature.Attr):
    doc: str


@dataclass(frozen=True)
class Kernel:
    location: Location
    backend: str
    function: str
    when: Mapping[str, tuple[str, ...]]  # the dtypes that it serves, by type variable
    primitives: str | None  # what it takes before the inputs
    checks: str | None
    arguments: str | None = None  # if it is written as a call: what stands in the parentheses


@dataclass(frozen=True)
class Backend:
    name: str
    primitives: str | None
    checks: str | None


@dataclass(frozen=True)
class SegmentPicture:
    """Rows of an input go to rows of an output. There are `ids` or else `offsets`."""

    location: Location
    rows: Argument
    output: Argument
    ids: Argument | None
    offsets: Argument | None
    indices: Argument | None  # chooses the rows; without it, each goes once
    labels: Argument | None  # an output: the id of each row of `output`


@dataclass(frozen=True)
class Panel:
    """One tensor of a picture: a `whole` argument, or the arrays of a sparse one."""

    whole: Argument | None = None
    as_csr: bool = False
    indices: Argument | None = None
    offsets: Argument | None = None
    values: Argument | None = None
    shape: Argument | None = None


@dataclass(frozen=True)
class EntryPicture:
    """Entries of some tensors become entries of others."""

    location: Location
    before: tuple[Panel, ...]
    after: tuple[Panel, ...]
    match: str  # what entries of one colour share: `position`, `value` or `row`


@dataclass(frozen=True, kw_only=True, eq=False)
class Op(Named, signature.Signature[Argument, Attr]):
    group: str  # dotted
    summary: str
    description: str
    family: str | None  # shared by the ops that one entry of a spec expands to
    deprecation: str | None  # Markdown
    kernels: tuple[Kernel, ...]
    shape_function: str | None
    gradient_op: str | None
    gradient_function: str | None  # it calls `gradient_op`, if there are both
    exact_gradient: str | None = None  # the condition under which it is the derivative
    combine: Combine | None = None
    pure: bool = False
    drawn: bool = True  # `opwright test` may call it with arguments of its own
    elementwise: bool = False
    independent: tuple[str, ...] = ()  # sizes and splats, besides those that `combine` keeps
    examples: tuple[Example, ...] = ()
    picture: SegmentPicture | EntryPicture | None = None  # of the first example
    # The site's search finds the op by these.
    other_names: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    @property
    def deprecated(self) -> str | None:
        """The deprecation on one line, for a warning."""
        return self.deprecation and " ".join(self.deprecation.split())

    @property
    def gradient(self) -> str | None:
        """What the runtime calls for it."""
        return self.gradient_function or self.gradient_op

    @cached_property
    def arguments(self) -> tuple[Argument | Attr, ...]:
        """All that a caller may pass: the inputs, and the attrs that they do not imply."""
        return (*self.inputs, *self.parameters)

    @cached_property
    def given_attrs(self) -> tuple[Attr, ...]:
        """Those whose values only the caller can give."""
        return tuple(x for x in self.attrs if self.role(x) == "given")

    @cached_property
    def filled_outputs(self) -> tuple[Argument, ...]:
        """Those that the runtime allocates, for at least one of the kernels to fill."""
        filled = [x for kernel in self.kernels for x in filled_outputs(kernel.arguments, self)]
        return tuple(x for x in self.outputs if x in filled)

    @cached_property
    def _dtypes_by_type(self) -> dict[str | None, tuple[str, ...]]:
        return {}

    def dtypes(self, argument: signature.Argument) -> tuple[str, ...]:
        """Remembered, since every target asks for them many times."""
        if argument.type not in self._dtypes_by_type:
            self._dtypes_by_type[argument.type] = super().dtypes(argument)
        return self._dtypes_by_type[argument.type]

    def is_promoted(self, argument: Argument) -> bool:
        variable = self.variable(argument)
        return bool(variable and variable.promote)

    def is_derived(self, output: Argument) -> bool:
        """Whether its dtype follows from the arguments, but is not simply that of one of them."""
        variable = self.variable(output)
        if variable is None:
            return self.dtype_rule(output) is not None
        if variable.promote:
            return True
        users = [x for x in self.inputs if x.type == output.type]
        return all(x.optional for x in users) and any(x.default is not None for x in users)

    def has_ruled_length(self, output: Argument) -> bool:
        """Whether it is a list whose length is an expression's value, and no attr's."""
        return bool(output.length) and all(x.name != output.length for x in self.attrs)

    def has_length_from_data(self, output: Argument) -> bool:
        """Whether it is a list that only the kernel can count: its length is a new name."""
        length = output.length or ""
        if not (length.isidentifier() and self.has_ruled_length(output)):
            return False
        known = {name for x in self.inputs if x.shape for name in parse_shape(x.shape).names()}
        return length == "_" or length not in known | {x.name for x in self.inputs}

    def group_in(self, target: str) -> str:
        return self.naming(target).group or self.group

    def aliases_in(self, target: str) -> list[tuple[str, str]]:
        """The group and the name of each."""
        parts = (alias.rpartition(".") for alias in self.naming(target).aliases)
        return [(group or self.group_in(target), name) for group, _, name in parts]


@dataclass(frozen=True)
class OpaqueType:
    location: Location
    name: str
    python_class: str  # `module:Class`
    doc: str


@dataclass(frozen=True)
class TargetSettings:
    location: Location
    name: str
    output: str  # relative to the project's folder
    templates: str | None  # the project's own, which come before the built-in ones
    is_custom: bool = False  # it is only those templates, whatever its name


Details = Mapping[str, str]  # by their keys in the project file


@dataclass(frozen=True)
class Publishing:
    url: str = ""
    licenses: tuple[Details, ...] = ()
    developers: tuple[Details, ...] = ()
    scm: Details = field(default_factory=dict)


@dataclass(frozen=True)
class AcceptedBreak:
    location: Location = field(compare=False)
    rule: str
    op: str | None  # None for a change to the whole project
    reason: str


@dataclass(frozen=True)
class Site:
    """Its files are named from the project's folder."""

    title: str = ""
    logo: Setting | None = None
    color: str = ""
    repository: str = ""
    css: tuple[Setting, ...] = ()
    redirects: tuple[tuple[Setting, Setting], ...] = ()  # from a page that has gone, to another


@dataclass(frozen=True, eq=False)
class Project:
    root: Path
    location: Location  # of its name
    name: str
    version: str
    description: str
    packages: Mapping[str, str]  # by language, whether or not it is generated
    python_package: str  # the one that runs the ops, which every language calls
    specs: str
    output: str
    targets: Mapping[str, TargetSettings]
    opaque_types: Mapping[str, OpaqueType]
    backends: tuple[Backend, ...] = ()
    pure: bool = False  # the default of its ops
    namings: Mapping[str, Naming] = field(default_factory=dict)
    bundles_runtime: bool = False  # its package has a copy, and needs no opwright
    publishing: Publishing = field(default_factory=Publishing)
    site: Site = field(default_factory=Site)
    accepted_breaks: tuple[AcceptedBreak, ...] = ()
    ops: tuple[Op, ...] = ()  # sorted by name

    @cached_property
    def _by_name(self) -> dict[str, Op]:
        return {op.name: op for op in self.ops}

    def naming(self, target: str) -> Naming:
        return self.namings.get(target, _NO_NAMING)

    @property
    def site_title(self) -> str:
        return self.site.title or self.name

    def op(self, name: str) -> Op:
        return self._by_name[name]

    def folder(self, target: str) -> Path:
        return self.root / self.targets[target].output
