"""Compares the gradients of random programs with NumPy's finite differences, or with PyTorch's."""

from __future__ import annotations

import argparse
import importlib.util
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

if importlib.util.find_spec("numpy") is None:
    print("SKIPPED: NumPy is missing")
    sys.exit(77)

import numpy as np
from random_programs import Program, programs, run

Array = np.ndarray[Any, Any]
TRIALS = 24
# Sizes on both sides of a vector's width.
GROWN = ({2: 2, 3: 3, 4: 4}, {2: 5, 3: 17, 4: 9}, {2: 35, 3: 3, 4: 18})


@dataclass
class Trial:
    program: int
    inputs: list[Array]
    seed: Array
    # The last input is the one before it, or the first.
    alias: int


def write(chosen: list[Program], path: Path) -> None:
    lines = ['#include "grad/random/driver.hpp"', "using namespace weft;"]
    lines += ["int main(int, char** argv) {", "const tensor<int, 1> picks = {-1, 0, -1};"]
    for i, program in enumerate(chosen):
        given = ", ".join(f"[[maybe_unused]] const auto& x{k}" for k in range(3))
        ranks = ", ".join(str(len(shape)) for shape in program.shapes)
        lines += [f"random_gradients::run<{i}, {ranks}>(argv[1], [&]({given}) {{"]
        lines += [*program.cpp, "});"]
    path.write_text("\n".join([*lines, "}\n"]))


def trials_of(index: int, program: Program, dice: random.Random) -> list[Trial]:
    """Most have axes of size 1, which only the run-time sizes show to be broadcast."""
    values = np.random.default_rng(dice.randrange(10**6))
    found = []
    for trial in range(TRIALS):
        grown, ones = GROWN[trial % 3], (0, 0, 0.25, 0.5)[trial % 4]
        shapes = [[1 if dice.random() < ones else grown[n] for n in s] for s in program.shapes]
        inputs = [values.uniform(-1.2, 1.2, shape) for shape in shapes]
        alias = dice.choice([k for k in (0, 1, 2, 2) if len(shapes[k]) == len(shapes[2])])
        inputs[2] = inputs[alias]
        try:
            result = run("\n".join(program.python), np, inputs)
        except (ValueError, IndexError):
            continue
        if np.abs(result).max(initial=0) < 1e4:
            found.append(Trial(index, inputs, values.uniform(-1, 1, np.shape(result)), alias))
    return found


def by_differences(code: str, trial: Trial, gradients: list[Array]) -> float:
    """The worst error along a few directions. A kink spoils one length of step, but not all."""
    directions = np.random.default_rng(0)
    worst = 0.0
    for k, gradient in enumerate(gradients):
        for _ in range(2):
            way = np.asarray(directions.uniform(-1, 1, gradient.shape))

            def loss(by: float, k: int = k, way: Array = way) -> float:
                moved = [x + by * way if i == k else x for i, x in enumerate(trial.inputs)]
                moved[2] = moved[trial.alias]
                return float((run(code, np, moved) * trial.seed).sum())

            given = (gradient * way).sum()
            scale = np.abs(gradient * way).sum() + abs(loss(0)) * 1e-2 + 1e-2
            errors = [abs((loss(h) - loss(-h)) / (2 * h) - given) for h in (1e-5, 1e-6, 1e-7)]
            worst = max(worst, np.nan_to_num(np.min(errors) / scale, nan=np.inf))
    return worst


def by_torch(code: str, trial: Trial, gradients: list[Array]) -> float:
    import torch

    inputs = [torch.tensor(x, requires_grad=True) for x in trial.inputs]
    inputs[2] = inputs[trial.alias]
    (run(code, torch, inputs) * torch.tensor(trial.seed)).sum().backward()
    worst = 0.0
    for x, gradient in zip(inputs, gradients):
        wanted = np.zeros(x.shape) if x.grad is None else x.grad.numpy()
        error = np.abs(gradient - wanted).max() / (np.abs(wanted).max() + 1)
        worst = max(worst, np.nan_to_num(error, nan=np.inf))
    return worst


def check(chosen: list[Program], binary: str, peer: str, seed: int) -> int:
    dice = random.Random(seed)
    np.seterr(all="ignore")
    trials = [trials_of(i, program, dice) for i, program in enumerate(chosen)]
    compare, tolerance = (by_torch, 1e-10) if peer == "torch" else (by_differences, 1e-6)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        stems = [(t, f"{folder}/{t.program}_{k}") for each in trials for k, t in enumerate(each)]
        for trial, stem in stems:
            for k, x in enumerate(trial.inputs):
                np.save(f"{stem}_{k}.npy", x)
            np.save(f"{stem}_seed.npy", trial.seed)
            np.save(f"{stem}_alias.npy", trial.alias)
        subprocess.run([binary, folder], check=True)
        for trial, stem in stems:
            program = chosen[trial.program]
            gradients = [np.load(f"{stem}_d{k}.npy") for k in range(3 if trial.alias == 2 else 2)]
            error = compare("\n".join(program.python), trial, gradients)
            if error > tolerance:
                failures += 1
                shapes = [x.shape for x in trial.inputs]
                print(f"program {trial.program} is off by {error} at {shapes}, x2 = x{trial.alias}")
                print(*program.cpp, sep="\n")
    print(f"{len(stems)} trials of {len(chosen)} programs, of which {failures} failed")
    return int(failures > 0 or len(stems) < 4 * len(chosen))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("action", choices=("write", "differences", "torch"))
    parser.add_argument("path", help="the source to write, or the program built from it")
    options = parser.parse_args()
    chosen = programs(options.seed, options.count)
    if options.action == "write":
        write(chosen, Path(options.path))
        return 0
    if options.action == "torch" and importlib.util.find_spec("torch") is None:
        print("SKIPPED: PyTorch is missing")
        return 77
    return check(chosen, options.path, options.action, options.seed)


if __name__ == "__main__":
    sys.exit(main())
