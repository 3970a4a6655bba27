"""Turns timings into Markdown tables, and puts those in the manual."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from timing import Timing

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"

# The timings of a suite, under the name of each instruction set and number of threads.
Runs = dict[str, list[Timing]]


@dataclass(frozen=True)
class Target:
    mean: float
    least: float


def duration(seconds: float) -> str:
    unit, scale = ("ns", 1e9) if seconds < 1e-6 else ("µs", 1e6) if seconds < 1e-3 else ("ms", 1e3)
    return f"{seconds * scale:.3g} {unit}"


def table(head: list[str], rows: list[list[str]], texts: int) -> str:
    """The first `texts` columns are aligned left."""
    rule = ["---" if column < texts else "--:" for column in range(len(head))]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *rows])


def bold_if(is_missed: bool, text: str) -> str:
    return f"**{text}**" if is_missed else text


def ratio(value: float, least: float) -> str:
    return bold_if(value < least, f"{value:.2f}" if value < 10 else f"{value:.0f}")


def summary(runs: Runs, target: Target) -> list[list[str]]:
    ratios = [[t.ratio for t in run if t.nanoseconds is None] for run in runs.values()]
    if not ratios[0]:
        return []
    return [
        [f"mean; the target is {target.mean}", "", ""]
        + [ratio(geometric_mean(run), target.mean) for run in ratios],
        [f"how many of {len(ratios[0])} are below {target.least}", "", ""]
        + [str(sum(value < target.least for value in run)) for run in ratios],
    ]


def row_of(timings: tuple[Timing, ...], target: Target) -> list[str]:
    first = timings[0]
    if (limit := first.nanoseconds) is not None:
        times = [bold_if(t.weft * 1e9 > limit, duration(t.weft)) for t in timings]
        return [first.name, f"a target of {limit} ns", "", *times]
    ratios = [ratio(t.ratio, target.least) for t in timings]
    return [first.name, first.peer, duration(first.weft), *ratios]


def tabulated(runs: Runs, target: Target, worst: int | None) -> str:
    """Lists every case, or only the `worst`. The peer and the time are those of the first run."""
    cases = list(zip(*runs.values(), strict=True))
    if worst is not None:
        cases = sorted(cases, key=lambda timings: min(t.ratio for t in timings))[:worst]
    rows = [row_of(timings, target) for timings in cases] + summary(runs, target)
    return table(["work", "fastest peer", "weft", *runs], rows, texts=2)


def write_docs(suite: str, text: str) -> None:
    marks = rf"(?s)(<!-- bench {suite} -->\n).*?(<!-- /bench {suite} -->)"
    page, found = re.subn(marks, lambda m: f"{m[1]}{text}\n{m[2]}", PAGE.read_text("utf-8"))
    if found != 1:
        raise LookupError(f"{PAGE} has no place marked for {suite}")
    PAGE.write_text(page, "utf-8")
