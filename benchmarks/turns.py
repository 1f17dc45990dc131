"""Times two functions in turns within one process, on new arguments in every round."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Calls = Sequence[tuple[Any, ...]]


class Times(NamedTuple):
    """The median seconds of one call."""

    ours: float
    peer: float

    def line(self, name: str) -> str:
        times = f"ours {self.ours * 1e6:8.2f} µs, peer {self.peer * 1e6:8.2f} µs"
        return f"{name:28}{self.peer / self.ours:6.2f}  ({times})"


def seconds_per_call(function: Callable[..., Any], calls: Calls) -> float:
    start = time.perf_counter()
    for arguments in calls:
        function(*arguments)
    return (time.perf_counter() - start) / len(calls)


def race(
    ours: Callable[..., Any],
    peer: Callable[..., Any],
    draw: Callable[[], tuple[Calls, Calls]],
    rounds: int,
) -> Times:
    """`draw` gives one round's calls for each side. A first round warms up, and does not count."""
    turns = []
    for _ in range(rounds + 1):
        our_calls, peer_calls = draw()
        turns.append((seconds_per_call(ours, our_calls), seconds_per_call(peer, peer_calls)))
    return Times(*(statistics.median(side) for side in zip(*turns[1:], strict=True)))
