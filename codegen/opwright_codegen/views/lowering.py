"""What a binding tells its runtime about an op. Java and C++ each print this in their own way.

A runtime builds graphs without a worker, so it must know how many tensors each output stands for,
and where their dtypes come from.
"""

from dataclasses import dataclass
from enum import Enum, auto

from opwright_codegen.model import Argument, Op


class TypeSource(Enum):
    FIXED = auto()
    VARIABLE = auto()
    OPAQUE = auto()
    OPEN = auto()  # a rule or the kernel chooses among several


class Count(Enum):
    ONE = auto()
    LIST = auto()  # as many as were passed, or as an attr says
    RULED_LIST = auto()  # as many as a rule says, which only a worker can evaluate
    MIXED_LIST = auto()  # one for each dtype of its variable


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    argument: Argument
    source: TypeSource
    type: str  # the name of the dtype, the variable or the opaque type; or else the spec's text
    count: Count
    length: str | None  # the attr or the rule
    # Only a worker knows its dtype or, for an input, what its variable comes to.
    is_derived: bool
    # A plain number that is given for it gives way to the op's tensors.
    takes_literal: bool

    @property
    def name(self) -> str:
        return self.argument.name


@dataclass(frozen=True)
class LoweredOp:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    promoted: tuple[str, ...]  # type variables


def lower(op: Op) -> LoweredOp:
    return LoweredOp(
        inputs=tuple(_port(op, x, is_output=False) for x in op.inputs),
        outputs=tuple(_port(op, x, is_output=True) for x in op.outputs),
        promoted=tuple(name for name, x in op.variables.items() if x.promote),
    )


def takes_literal(op: Op, argument: Argument) -> bool:
    """A number gives way only to another input, so an op's only input keeps its dtype."""
    if argument.is_list or argument.opaque or argument not in op.inputs:
        return False
    others = [x for x in op.inputs if x != argument]
    if op.is_promoted(argument):
        return any(x.type == argument.type for x in others)
    return argument.weak and bool(others)


def _port(op: Op, argument: Argument, *, is_output: bool) -> Port:
    variable, is_derived = op.variable(argument), op.is_derived(argument)
    possible = () if argument.opaque else op.dtypes(argument)
    is_settled = is_output and is_derived and len(possible) == 1 and argument.form != "mixed"
    if argument.opaque:
        source, name = TypeSource.OPAQUE, argument.opaque
    elif variable and not is_settled:
        source, name = TypeSource.VARIABLE, variable.name
    elif len(possible) == 1:
        source, name = TypeSource.FIXED, possible[0]
    else:
        source, name = TypeSource.OPEN, argument.type or ""
    return Port(
        argument,
        source,
        name,
        _count(op, argument, is_output),
        argument.length,
        is_derived=is_derived and source in (TypeSource.VARIABLE, TypeSource.OPEN),
        takes_literal=not is_output and takes_literal(op, argument),
    )


def _count(op: Op, argument: Argument, is_output: bool) -> Count:
    if not argument.is_list:
        return Count.ONE
    if argument.form == "mixed":
        return Count.MIXED_LIST
    return Count.RULED_LIST if is_output and op.has_ruled_length(argument) else Count.LIST
