"""The gradients of the formulas of `compiled_formulas`, and of three layers.

A run gives a loss, and its gradient for each floating input. The loss is the sum of each result
times a fixed random *seed* of its shape. A result that is one number is the loss itself.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import compiled_formulas
from case import Case, Function, Input, f32

# An index has no gradient, so these cases give the value that it points to.
LEAST_DISTANCES: dict[str, Function] = {
    "nearest of 256 centres, 64 dimensions": lambda xp, x, c: xp.amin(
        (c * c).sum(1) - 2 * (x @ c.T), 1
    ),
    "nearest of 32 centres, 3 dimensions": lambda xp, x, c: xp.amin(
        ((x[:, None] - c) ** 2).sum(-1), 1
    ),
}


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.amax(x, -1)[:, None])
    return e / e.sum(-1)[:, None]


def layer_norm(xp: Any, x: Any, g: Any, b: Any) -> Any:
    d = x - x.mean(-1)[:, None]
    return d / xp.sqrt((d * d).mean(-1)[:, None] + 1e-5) * g + b


def rms_norm(xp: Any, x: Any, g: Any) -> Any:
    return x / xp.sqrt((x * x).mean(-1)[:, None] + 1e-5) * g


ROWS = f32(8192, 768)
FROM_PRIMITIVES = [
    Case(
        "softmax from primitives",
        {"x": ROWS, "out": ROWS},
        """const auto e = exp(x - max<-1>(x, keepdims));
        out = e / sum<-1>(e, keepdims);""",
        compiled=softmax,
    ),
    Case(
        "layer norm from primitives",
        {"x": ROWS, "g": f32(768), "b": f32(768), "out": ROWS},
        """const auto d = x - mean<-1>(x, keepdims);
        out = d * rsqrt(mean<-1>(d * d, keepdims) + 1e-5) * g + b;""",
        compiled=layer_norm,
    ),
    Case(
        "RMS norm from primitives",
        {"x": ROWS, "g": f32(768), "out": ROWS},
        "out = x * rsqrt(mean<-1>(x * x, keepdims) + 1e-5) * g;",
        compiled=rms_norm,
    ),
]


def with_floating_result(case: Case) -> Case:
    if case.name not in LEAST_DISTANCES:
        return case
    return replace(
        case,
        arrays=case.arrays | {"out": f32(*case.arrays["out"].shape)},
        weft=case.weft.replace("argmin", "min"),
        compiled=LEAST_DISTANCES[case.name],
    )


def without_equal_elements(case: Case) -> Case:
    """The slope of `abs` at 0 is 1 in JAX and 0 in PyTorch, so `x - y` must not be 0."""
    if not case.name.startswith("L1 distances"):
        return case

    def on_grid(name: str, offset: float) -> Input:
        x = case.arrays[name]
        return replace(
            x, make=lambda random: (random.integers(-4096, 4096, x.shape) + offset) / 4096
        )

    return replace(case, arrays=case.arrays | {"x": on_grid("x", 0), "y": on_grid("y", 0.5)})


def split_at_commas(text: str) -> list[str]:
    """Leaves the commas within parentheses alone."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece.strip())
    return parts


def formulas_of(case: Case) -> tuple[str, list[str]]:
    """The C++ before the statement that stores the results, and the formula of each result."""
    if one := re.fullmatch(r"(?s)(.*)\bout = (.*);", case.weft):
        return one[1], [one[2]]
    if several := re.fullmatch(r"(?s)(.*)eval_into\(.*std::tuple\{(.*)\}\);", case.weft):
        return several[1], split_at_commas(several[2])
    raise ValueError(f"{case.name}: the last statement must store the results")


def differentiated(case: Case) -> Case:
    inputs = {name: x for name, x in case.arrays.items() if name not in case.results}
    floating = [name for name, x in inputs.items() if x.dtype.startswith("float")]
    shapes = [case.arrays[name].shape for name in case.results]
    # Seeds that lean to one side keep the loss from cancelling, which would leave only rounding.
    seeds = {f"seed_{i}": f32(*shape, low=-0.75) for i, shape in enumerate(shapes) if shape}
    start, formulas = formulas_of(case)
    if seeds:
        formulas = [f"sum(({f}) * {seed})" for f, seed in zip(formulas, seeds, strict=True)]
    parameters = ", ".join(f"auto {name}" for name in floating)
    statements = [
        f"const auto f = [&]({parameters}) {{ {start}return {' + '.join(formulas)}; }};",
        # The peers' last results are gone by now, and so leave their memory in cache.
        *(f"out_{name} = decltype(out_{name})();" for name in floating),
        f"auto [loss, d_{', d_'.join(floating)}] = value_and_grad(f, {', '.join(floating)});",
        "out() = loss;",
        *(f"out_{name} = std::move(d_{name});" for name in floating),
    ]
    return replace(
        case,
        arrays=inputs | seeds | {"out": f32()} | {f"out_{name}": inputs[name] for name in floating},
        weft="\n".join(statements),
        weft_header="<weft/grad.hpp>",
        variables=tuple(floating),
    )


# Recording may add 200 ns to the 80 that any small formula has.
RECORDING = [
    Case(
        f"a new {kind} from `a * b + c` on 16 elements",
        {"a": f32(16), "b": f32(16), "c": f32(16), "out": f32()},
        f"const {kind}<float, 1> y = u * v + w; out() = {values}(0);",
        prepare=f"const {kind}<float, 1> u = a, v = b, w = c;",
        loop="out() = a(0) * b(0) + c(0);",
        nanoseconds=limit,
        weft_header="<weft/grad.hpp>",
    )
    for kind, values, limit in (("tensor", "y", 80), ("variable", "y.value()", 280))
]

CASES = [
    *(
        differentiated(without_equal_elements(with_floating_result(case)))
        for case in (*compiled_formulas.CASES, *FROM_PRIMITIVES)
    ),
    *RECORDING,
]
