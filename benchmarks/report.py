"""Presents the timings as text, as a Markdown table and as a chart."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape

from benchmarks.workload import OURS

_LIBRARY_NAMES = {
    "tensorflow": "TensorFlow",
    "torch": "PyTorch",
    "scipy": "SciPy",
    "numpy": "NumPy",
    "sparse_dot_mkl": "MKL",
    "graphblas": "GraphBLAS",
}


@dataclass
class Row:
    """The best round of each library on one workload."""

    name: str
    seconds: dict[str, float] = field(default_factory=dict)
    magnitudes: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    traffic: int | None = None
    scratch: float = 0  # over the size of the inputs and outputs

    @property
    def fastest_peer(self) -> str | None:
        peers = [library for library in self.seconds if library != OURS]
        return min(peers, key=self.seconds.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours."""
        if OURS not in self.seconds or self.fastest_peer is None:
            return None
        return self.seconds[self.fastest_peer] / self.seconds[OURS]

    @property
    def differing_peers(self) -> list[str]:
        ours = self.magnitudes.get(OURS)
        return [
            library
            for library, theirs in self.magnitudes.items()
            if ours is not None and not math.isclose(theirs, ours, rel_tol=0.02)
        ]

    def share_of(self, bandwidth: float) -> str:
        if not self.traffic or OURS not in self.seconds:
            return ""
        return f"{self.traffic / self.seconds[OURS] / bandwidth:.0%}"


def _milliseconds(seconds: float) -> str:
    return f"{float(f'{seconds * 1e3:.3g}'):g} ms"


def summary(rows: Sequence[Row], bandwidth: float) -> str:
    ratios = {row.name: row.ratio for row in rows if row.ratio}
    memory = f"Memory reads at {bandwidth / 1e9:.1f} GB/s."
    if not ratios:
        return memory
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    return (
        f"Geometric mean: {mean:.2f} times the fastest peer's speed. "
        f"Lowest: {worst}, {ratios[worst]:.2f}. {memory}"
    )


def as_text(rows: Sequence[Row], bandwidth: float) -> str:
    width = max(len(row.name) for row in rows)
    lines = []
    for row in rows:
        cells = [f"{row.name:{width}}", f"{row.ratio:6.2f}x" if row.ratio else " " * 7]
        cells += [f"{library} {_milliseconds(time)}" for library, time in row.seconds.items()]
        if share := row.share_of(bandwidth):
            cells.append(f"({share} of bandwidth)")
        if row.scratch > 1:
            cells.append(f"(scratch space of {row.scratch:.1f} times the inputs and outputs)")
        cells += [f"({library}'s result differs)" for library in row.differing_peers]
        lines.append("  ".join(cells))
        lines += [f"    {library} failed: {error}" for library, error in row.errors.items()]
    return "\n".join([*lines, summary(rows, bandwidth)])


def as_markdown(rows: Sequence[Row], bandwidth: float) -> str:
    lines = [
        "| Workload | opwright | Fastest peer | Its time | Ratio | Share of bandwidth |",
        "|---|--:|---|--:|--:|--:|",
    ]
    for row in rows:
        ours = _milliseconds(row.seconds[OURS]) if OURS in row.seconds else "failed"
        theirs = ["", "", ""]
        if (peer := row.fastest_peer) and row.ratio:
            name = _LIBRARY_NAMES.get(peer, peer)
            theirs = [name, _milliseconds(row.seconds[peer]), f"{row.ratio:.2f}"]
        lines.append(f"| {' | '.join([row.name, ours, *theirs, row.share_of(bandwidth)])} |")
    return "\n".join([*lines, "", summary(rows, bandwidth), ""])


def as_svg(rows: Sequence[Row]) -> str:
    """Draw each ratio as a bar that starts at 1, on a logarithmic axis."""
    ratios = sorted(((row.ratio, row.name) for row in rows if row.ratio), reverse=True)
    powers = [math.log2(ratio) for ratio, _ in ratios]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    left = 20 + 7 * max((len(name) for _, name in ratios), default=0)
    plot_width, top, step = 220, 40, 22  # narrow enough to be read on a phone
    width, bottom = left + plot_width + 50, top + step * len(ratios)

    def x(power: float) -> float:
        return round(left + (power - low) / (high - low) * plot_width, 1)

    def text(x: float, y: float, anchor: str, content: str) -> str:
        return f'<text x="{x:g}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'

    title = "Speed relative to the fastest peer (higher is better)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12" fill="currentColor" role="img">',
        f"<title>{title}</title>",
        "<style>svg { color: #222 } @media (prefers-color-scheme: dark) { svg { color: #ddd } }"
        "</style>",
        text(width / 2, 22, "middle", title),
    ]
    for tick in range(low, high + 1):
        colour = "#8886" if tick else "currentColor"
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x(tick), bottom + 18, "middle", f"{2.0**tick:g}x"))
    for position, ((ratio, name), power) in enumerate(zip(ratios, powers, strict=True)):
        y, colour = top + step * position + step // 2, "#3b82c4" if ratio >= 1 else "#c05621"
        parts.append(text(left - 10, y + 4, "end", name))
        parts.append(f'<path d="M{x(0)} {y}H{x(power)}" stroke="{colour}" stroke-width="14"/>')
        parts.append(text(x(max(power, 0)) + 5, y + 4, "start", f"{ratio:.2f}"))
    return "\n".join([*parts, "</svg>", ""])
