"""The differential test: writes its C++ program, and compares that program's results with NumPy's.

differential.py write FILE.cpp [--seed S] [--count N] [--depth D]
differential.py numpy PROGRAM  [the same options]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from inexact_expressions import FarExpression, WeakExpression
from random_expressions import Expression, Shape, listed
from shared_expressions import SharedExpression
from static_sizes import StaticSizes

SKIPPED = 77
NUMPY_TRIALS = 20


def formula(index: int, e: Expression) -> str:
    operands = listed(f"[[maybe_unused]] const auto& x{i}" for i in range(len(e.operands)))
    return (
        f"auto formula_{index}([[maybe_unused]] const int64_t* n, {operands}) {{\n"
        f"  return {e.root.cpp};\n}}"
    )


def operand_kind(index: int) -> str:
    """Most expressions have run-time sizes. The others' operands have theirs in their types."""
    return ["view", "view", "shaped", "view", "fixed"][index % 5]


def static_operand(kind: str, element: str, shape: Shape, sizes: StaticSizes) -> str:
    known = [
        "weft::dyn" if kind == "shaped" and sizes.random.random() < 0.2 else size
        for size in sizes.of(shape)
    ]
    return f"weft::{kind}<{listed([element, *known])}>"


def case(index: int, e: Expression) -> str:
    names = [f"x{i}" for i in range(len(e.operands))]
    kind = operand_kind(index)
    lines = ["const auto& n = t.n;"]
    if kind == "view":
        lines += [f"t.{draw};" for draw in e.draws]
        lines += [f"t.limit({{{listed(shape)}}});" for shape in sorted(e.limits)]
        types = ["auto" for _ in names]
    else:
        sizes = StaticSizes(e, e.root.cpp)
        lines.append(f"t.n = {{{listed(sizes.n)}}};")
        types = [static_operand(kind, *operand, sizes) for operand in e.operands]
    for name, held, (element, shape) in zip(names, types, e.operands):
        operand = f"t.operand<{element}, {len(shape)}>({{{listed(shape)}}})"
        lines.append(f"const {held} {name} = {operand};")
    copies = listed(f"testing::values_of({name})" for name in names)
    lines.append(f"const auto expected = in_reference::formula_{index}(n.data(), {copies});")
    tested = f"in_weft::formula_{index}(n.data(), {listed(names)})"
    lines.append(f"t.check<{e.destination}>({tested}, expected, {e.tolerance});")
    return f"void case_{index}(differential::trial& t) {{\n  " + "\n  ".join(lines) + "\n}"


def program(expressions: list[Expression]) -> str:
    numbered = list(enumerate(expressions))
    formulas = "\n".join(formula(*pair) for pair in numbered)
    table = ",\n".join(f'  {{"{i}: {e.root.cpp}", case_{i}}}' for i, e in numbered)
    parts = [
        '// Written by tests/support/differential.py.\n#include "differential/driver.hpp"',
        "namespace {",
        *(
            f"namespace in_{library} {{\nusing namespace {library};\n{formulas}\n}}"
            for library in ("weft", "reference")
        ),
        *(case(*pair) for pair in numbered),
        f"constexpr differential::generated_case cases[] = {{\n{table}}};\n}}",
        "int main(int argc, char** argv) { return differential::run(cases, argc, argv); }\n",
    ]
    return "\n\n".join(parts)


def compare_with_numpy(executable: Path, expressions: list[Expression]) -> int:
    try:
        import numpy as np
    except ImportError:
        return SKIPPED

    def load(path: str) -> Any:
        rank, *rest = np.load(path)
        return np.reshape(rest[int(rank) :], [int(size) for size in rest[: int(rank)]])

    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([executable, str(NUMPY_TRIALS), folder], check=True)
        for index, e in enumerate(expressions):
            for trial in range(NUMPY_TRIALS):
                prefix = f"{folder}/{index}-{trial}-"
                names = {f"x{i}": load(f"{prefix}x{i}.npy") for i in range(len(e.operands))}
                names.update(np=np, n=np.load(f"{prefix}n.npy").tolist())
                results = eval(e.root.numpy, names)
                for k, wanted in enumerate(results if isinstance(results, tuple) else [results]):
                    found = load(f"{prefix}result{k}.npy")
                    allowed = e.tolerance * np.maximum(1, np.abs(wanted))
                    is_near = found.shape == np.shape(wanted) and np.abs(found - wanted) <= allowed
                    if not np.all(is_near):
                        print(f"FAILED {index}: {e.root.numpy}\n  n = {names['n']}")
                        failed += 1
    return 1 if failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "numpy"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=25)
    parser.add_argument("--depth", type=int, default=3)
    options = parser.parse_args()
    kinds = [Expression] * options.count
    kinds += [WeakExpression] * (options.count // 5) + [FarExpression] * (options.count // 8)
    kinds += [SharedExpression] * (options.count // 3)
    expressions = [
        kind(f"{options.seed}/{i}", options.depth, operand_kind(i) == "fixed")
        for i, kind in enumerate(kinds)
    ]
    if options.action == "numpy":
        return compare_with_numpy(options.path.resolve(), expressions)
    options.path.write_text(program(expressions))
    return 0


if __name__ == "__main__":
    sys.exit(main())
