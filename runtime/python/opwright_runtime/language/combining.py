"""How an op's results on chunks of its inputs make up its result on the whole."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

COMBINERS = ("sum", "prod", "min", "max")


@dataclass(frozen=True)
class Combine:
    over: str  # the size or splat that is cut, and that the output lacks
    by: str  # one of `COMBINERS`, or a `module:object`
    _: KW_ONLY
    keep: Sequence[str] = ()  # sizes and splats along which the output is cut too

    @property
    def is_built_in(self) -> bool:
        return self.by in COMBINERS
