"""Times weft beside plain loops, NumPy, torch.compile and jax.jit."""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import os
import random
import re
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import arrays
import building
import cliffs
import compiled_formulas
import complex_numbers
import everyday
import functions
import gradients
import libraries
import programs
import report
import timing
from case import Case

TARGETS = {
    "arrays": report.Target(mean=1.0, least=1.0),
    "everyday": report.Target(mean=1.2, least=0.5),
    "cliffs": report.Target(mean=1.2, least=0.5),
    "formulas": report.Target(mean=1.5, least=0.9),
    "gradients": report.Target(mean=1.5, least=0.9),
    "functions": report.Target(mean=1.0, least=1.0),
    "complex": report.Target(mean=1.0, least=1.0),
    "libraries": report.Target(mean=0.9, least=0.9),
    "programs": report.Target(mean=1.0, least=1.0),
}
LISTED = {
    "everyday": everyday.CASES,
    "formulas": compiled_formulas.CASES,
    "gradients": gradients.CASES,
    "functions": functions.CASES,
    "complex": complex_numbers.CASES,
    "libraries": libraries.CASES,
    "programs": programs.CASES,
}
ARCHITECTURES = {"native": "native", "avx2": "haswell"}
AVX2_PEERS = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_ENABLE_CPU_FEATURES": "X86_V3",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
# Freed arrays stay in the heap, so that no peer pays for fresh pages on every call.
KEPT_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run bench", description=__doc__)
    parser.add_argument("suite", choices=TARGETS)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names")
    parser.add_argument("--isa", choices=ARCHITECTURES, nargs="+", default=["native"])
    cores = len(os.sched_getaffinity(0))
    parser.add_argument(
        "--threads", type=int, nargs="+", choices=range(1, cores + 1), default=sorted({1, cores})
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for cliffs")
    parser.add_argument("--count", type=int, default=60, help="how many formulas cliffs makes")
    parser.add_argument("--worst", type=int, default=8, help="how many cases cliffs lists")
    parser.add_argument("--write-docs", action="store_true", help="update docs/performance.md")
    options = parser.parse_args()
    if options.write_docs and options.filter:
        parser.error("--write-docs takes no filter")
    if not chosen(options):
        parser.error(f"no case of {options.suite} matches {options.filter}")
    return options


def every_case(options: argparse.Namespace) -> list[Case]:
    if options.suite == "cliffs":
        return cliffs.cases(options.seed, options.count)
    if options.suite == "arrays":
        return arrays.cases()
    return LISTED[options.suite]


def chosen(options: argparse.Namespace) -> list[Case]:
    return [case for case in every_case(options) if re.search(options.filter, case.name)]


def measure(options: argparse.Namespace, library: Path) -> list[timing.Timing]:
    module = ctypes.CDLL(str(library))
    return [timing.measure(module, case) for case in chosen(options)]


def measure_apart(
    options: argparse.Namespace, library: Path, isa: str, threads: int
) -> list[timing.Timing]:
    """The peers count the cores and read their settings once, so each run has its own process."""
    cores = os.sched_getaffinity(0)
    settings = KEPT_HEAP | (AVX2_PEERS if isa == "avx2" else {})
    settings |= {"WEFT_NUM_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
    # PyTorch would take code for one instruction set from its cache for another.
    settings |= {"TORCHINDUCTOR_CACHE_DIR": str(library.parent / "torch")}
    os.sched_setaffinity(0, sorted(cores)[-threads:])
    spawn = multiprocessing.get_context("spawn")
    with patch.dict(os.environ, settings), ProcessPoolExecutor(1, spawn) as process:
        timings = process.submit(measure, options, library).result()
    os.sched_setaffinity(0, cores)
    return timings


def main() -> None:
    options = parse()
    runs: report.Runs = {}
    for isa in options.isa:
        folder = building.HERE.parents[1] / "build" / f"suites-{isa}"
        library = building.build(chosen(options), options.suite, folder, ARCHITECTURES[isa])
        for threads in options.threads:
            print(f"Timing {options.suite}: {isa}, threads: {threads}", file=sys.stderr)
            runs[f"{isa}, {threads}"] = measure_apart(options, library, isa, threads)
    is_random = options.suite == "cliffs"
    text = report.tabulated(runs, TARGETS[options.suite], options.worst if is_random else None)
    command = [*sys.argv[1:]]
    if is_random and not any(word.startswith("--seed") for word in command):
        command.append(f"--seed={options.seed}")
    text = f"`./run bench {shlex.join(command)}`\n\n{text}"
    print(text)
    if options.write_docs:
        report.write_docs(options.suite, text)


if __name__ == "__main__":
    main()
