"""The local variables of one op's checks, and what is known of them at each point."""

import keyword
from collections.abc import Collection, Iterable
from typing import NamedTuple

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.views.naming import escape, snake_case
from opwright_runtime.language.functions import FUNCTIONS, Kind

# What the module may import from the runtime. The other functions of rules are Python's own.
_BUILT_IN = ("abs", "len", "max", "min", "prod", "sum")
FROM_RUNTIME = (
    *(name for name in FUNCTIONS if name not in _BUILT_IN),
    *("DECLINED", "MAX_LIST_LENGTH", "PLAIN", "VALUE_RULES"),
    *("Caller", "Declined", "Specialization"),
    *("are_all", "are_arrays", "are_ints", "are_sizes", "is_int", "is_small_int"),
    *("kind_of", "may_be_dtype", "present", "several", "size_by_size"),
)
_RESERVED = {
    *keyword.kwlist,
    *_BUILT_IN,
    *FROM_RUNTIME,
    *("all", "bool", "enumerate", "float", "frozenset", "list", "range", "str", "tuple", "type"),
    *("Any", "MemoryError", "ValueError", "ndarray", "operator"),
    *("arguments", "error", "filled", "i", "item", "key", "l", "result", "route", "self"),
    "specialization",
}


class NotPrintableError(Exception):
    """A rule is too unusual to print. The interpreter then checks all of the op's calls."""


class Point(NamedTuple):
    """A place in the printed code."""

    known: frozenset[str] = frozenset()  # names that are not None here, and `given(x)` for inputs
    path: frozenset[tuple[str, bool]] = frozenset()  # the conditions that lead here
    item: str | None = None  # within a list: the item's place, as `i` or `0`

    def knowing(self, names: Iterable[str]) -> "Point":
        return self._replace(known=self.known.union(names))


def given(name: str) -> str:
    return f"given({name})"


class Variables:
    def __init__(self, op: Op, unread: Collection[str] = ()) -> None:
        """A size among `unread` needs no variable."""
        self._taken = {*_RESERVED, "out"} if op.filled_outputs else set(_RESERVED)
        self.unread = unread
        self.arguments: dict[str, Argument | Attr] = {x.name: x for x in op.arguments}
        self._locals = {x.name: self.new(x.name) for x in op.arguments}
        # For each name that rules can read so far, its variable and its kind.
        self.values: dict[str, str] = {}
        self.kinds: dict[str, Kind] = {}
        self.read: set[str] = set()
        # Names such as `_size` that only one branch of a list's shape binds. In the other branch
        # the interpreter knows how many sizes there are, which a variable that is None cannot say.
        self.partly_bound: set[str] = set()
        self._sizes: dict[str, str] = {}
        self._by_path: list[Point] = []

    def new(self, wanted: str) -> str:
        name = wanted if wanted.islower() else snake_case(wanted)
        name = escape(name.lstrip("_") if name.lstrip("_")[:1].isalpha() else name, self._taken)
        self._taken.add(name)
        return name

    def of(self, argument: Argument | Attr | str) -> str:
        """The parameter that holds an argument."""
        return self._locals[argument if isinstance(argument, str) else argument.name]

    def bind(self, name: str, kind: Kind) -> str:
        """Give a size its variable, which is the same in every branch."""
        if name not in self._sizes:
            self._sizes[name] = self.new(name)
        self.values[name], self.kinds[name] = self._sizes[name], kind
        return self._sizes[name]

    @property
    def sizes(self) -> Collection[str]:
        return self._sizes.keys()

    def holder(self, fact: str) -> str:
        """The variable that is None unless this is among a point's `known`."""
        if fact.startswith("given("):
            return self.of(fact[len("given(") : -1])
        self.read.add(fact)
        return self.values[fact]

    def remember(self, point: Point) -> None:
        """What is known here is known wherever the same conditions hold again."""
        self._by_path.append(point)

    def assuming(self, point: Point, condition: str, holds: bool) -> Point:
        path = point.path | {(condition, holds)}
        recalled = (name for x in self._by_path if x.path <= path for name in x.known)
        return point._replace(path=path).knowing(recalled)
