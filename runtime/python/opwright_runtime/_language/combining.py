"""How an op's results on chunks of its inputs make up its result on the whole."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Combine:
    over: str  # the size or splat that is cut, and that the output lacks
    by: str  # `sum`, `prod`, `min`, `max` or `module:object`
    _: KW_ONLY
    keep: Sequence[str] = ()  # sizes and splats along which the output is cut too
