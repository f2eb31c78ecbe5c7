"""Measurements, the bars they are held to, and the table that shows them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

Samples = Sequence[float]
Format = Callable[[float], str]
HEADINGS = ("Work", "docindex", "Peer", "Ratio (range)", "Floor", "Target")
WIDTHS = (50, 9, 34, 22, 15, 15)


class WrongAnswer(Exception):
    """An engine's answers were wrong, so its times mean nothing."""


def require(holds: object, claim: str) -> None:
    if not holds:
        raise WrongAnswer(f"It is not so that {claim}")


def duration(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * factor)} {unit}"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def score(value: float) -> str:
    return f"{value:.3f}"


@dataclass(frozen=True)
class Bar:
    """The floor must be reached, and the target is the aim. With `at_most`, lower is better."""

    floor: float | None = None
    target: float | None = None
    at_most: bool = False

    def misses(self, value: float, limit: float | None) -> bool:
        return limit is not None and (value > limit if self.at_most else value < limit)

    def verdicts(self, value: float, show: Format) -> list[str]:
        sign = "≤" if self.at_most else "≥"
        return [
            "" if limit is None else f"{sign} {show(limit)} {'MISSED' if self.misses(value, limit) else 'met'}"
            for limit in (self.floor, self.target)
        ]


NO_BAR = Bar()


@dataclass(frozen=True)
class Result:
    cells: tuple[str, ...]
    floor_missed: bool = False


def compared(
    work: str, ours: Samples, peer: str, theirs: Samples, bar: Bar = NO_BAR, show: Format = duration
) -> Result:
    """Costs side by side. "2×" says that docindex is twice as fast; "2 times", for a bar `at_most`, twice as costly."""
    above, below, unit = (ours, theirs, " times") if bar.at_most else (theirs, ours, "×")
    ratio = median(above) / median(below)
    lowest, highest = min(above) / max(below), max(above) / min(below)
    spread = f" ({figure(lowest)}–{figure(highest)})" if highest > lowest else ""
    cells = work, show(median(ours)), f"{peer} {show(median(theirs))}", f"{figure(ratio)}{unit}{spread}"
    return Result((*cells, *bar.verdicts(ratio, figure)), bar.misses(ratio, bar.floor))


def alone(work: str, value: float, bar: Bar = NO_BAR, show: Format = figure, beside: str = "") -> Result:
    """A figure that is held to a bar itself, and not as a ratio."""
    return Result((work, show(value), beside, "", *bar.verdicts(value, show)), bar.misses(value, bar.floor))


def heading(markdown: bool) -> str:
    return line(HEADINGS, markdown) + ("\n" + "|---" * len(HEADINGS) + "|" if markdown else "")


def line(cells: Sequence[str], markdown: bool) -> str:
    if markdown:
        return f"| {' | '.join(cells)} |"
    return "  ".join(cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=False)).rstrip()
