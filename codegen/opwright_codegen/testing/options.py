"""What the flags of `opwright test` choose."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    cases: int = 100  # drawn for each op; with none, only the examples run
    seed: int = 0
    ops: frozenset[str] | None = None  # None: all of them
    compare: str | None = None  # a module whose functions must answer as ours do
    extremes: bool = False
    timeout: float = 20  # seconds for one call

    def chooses(self, op: str) -> bool:
        return self.ops is None or op in self.ops
