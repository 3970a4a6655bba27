"""Composes random nested expressions, spelt for weft and for NumPy.

An expression is built from the top down, to a shape of symbolic sizes `n[i]` that each trial draws
anew. Every value is a whole number that `float` holds exactly, so results are compared for
equality, and ties and comparisons mean the same in every evaluator.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Shape = tuple[str, ...]

LONGEST_FRESH_AXIS = 70  # As in trial::size.
EXACT = 2**23
MAX_RANK = 4


@dataclass(frozen=True)
class Node:
    cpp: str
    numpy: str
    bound: int  # No value is larger in magnitude.
    floating: bool


def listed(items: Iterable[object]) -> str:
    return ", ".join(str(item) for item in items)


def inserted(shape: Shape, axis: int, size: str) -> Shape:
    return (*shape[:axis], size, *shape[axis:])


def replaced(shape: Shape, axis: int, *sizes: str) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def apply(cpp: str, numpy: str, *xs: Node, bound: int = 0, floating: bool | None = None) -> Node:
    """Fills two format strings with the operands, whose bound and kind it keeps by default."""
    return Node(
        cpp.format(*(x.cpp for x in xs)),
        numpy.format(*(x.numpy for x in xs)),
        bound or max(x.bound for x in xs),
        any(x.floating for x in xs) if floating is None else floating,
    )


def tamed(x: Node, bound: int) -> Node:
    """Shrinks large values in a way that, unlike clipping, hides no mistake."""
    return x if x.bound <= bound else apply("remainder({}, 11)", "np.mod({}, 11)", x, bound=11)


class Expression:
    """`draws` fill `n`, `limits` reject large trials, and `operands` are (type, shape).

    A `plain` one has only what `fixed` tensors run as straight-line code.
    """

    destination = "void"  # The expression's own element type.
    tolerance = 0.0

    def __init__(self, seed: str, depth: int, plain: bool) -> None:
        self.plain = plain
        self.random = random.Random(seed)
        self.draws: list[str] = []
        self.limits: set[Shape] = set()
        self.operands: list[tuple[str, Shape]] = []
        self.count = 0
        self.root = self.formula(depth)

    def formula(self, depth: int) -> Node:
        rank = self.random.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4])
        return self.node(tuple(self.size() for _ in range(rank)), depth)

    # ---- Run-time numbers

    def draw(self, call: str, count: int = 1) -> Shape:
        self.draws.append(call)
        self.count += count
        return tuple(f"n[{i}]" for i in range(self.count - count, self.count))

    def size(self, least: int = 0) -> str:
        return self.draw(f"size({least})")[0]

    def narrower(self, shape: Shape, keep_rank: bool = False) -> Shape:
        """A shape that broadcasts to `shape`."""
        if not keep_rank and self.chance(0.3):
            shape = shape[self.random.randint(0, len(shape)) :]
        return tuple(
            "1" if s == "1" or self.chance(0.25) else self.draw(f"size_or_one({s})")[0]
            for s in shape
        )

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def axis(self, rank: int) -> tuple[int, int]:
        """An axis, and a spelling of it that may be negative."""
        axis = self.random.randrange(rank)
        return axis, axis - rank if self.chance(0.3) else axis

    # ---- Operands

    def leaf(self, shape: Shape, types: tuple[str, ...] = ()) -> Node:
        element = self.random.choice(types or ("float",) * 5 + ("double", "int32_t", "int64_t"))
        name = f"x{len(self.operands)}"
        self.operands.append((element, shape))
        self.limits.add(shape)
        return Node(name, name, 3, "int" not in element)

    def partner(self, first: Node, shape: Shape, depth: int) -> Node:
        """A second operand. A narrow type is one that promotes to the type of the first."""
        if self.chance(0.2) and not self.plain:
            halves = ("weft::f16", "weft::bf16") if first.floating else ()
            return self.leaf(shape, ("int8_t", "uint8_t", "int16_t", *halves))
        return self.node(shape, self.random.randint(0, depth))

    def node(self, shape: Shape, depth: int) -> Node:
        if depth == 0:
            return self.leaf(shape)
        self.limits.add(shape)
        rules: list[Callable[[Shape, int], Node]] = [self.unary, self.twins, self.select]
        rules += [self.binary] * 3
        others = [self.reshape]
        if len(shape) < MAX_RANK:
            rules += [self.reduction] * 3 + [self.product] * 2
            others += [self.index]
        if shape:
            rules += [self.permute, self.normalise, self.normalise]
            others += [self.window, self.broadcast, self.assemble, self.take, self.order]
        if "1" in shape:
            rules += [self.reduction] * 6
        return self.random.choice(rules if self.plain else rules + others)(shape, depth - 1)

    # ---- Elementwise

    def unary(self, shape: Shape, depth: int) -> Node:
        return self.through_function(self.node(shape, depth))

    def through_function(self, x: Node) -> Node:
        return self.random.choice(
            [
                apply("(-{})", "(-{})", x),
                apply("relu({})", "np.maximum({}, 0)", x),
                apply("abs({})", "np.abs({})", x),
                apply("({} + 2)", "({} + 2)", x, bound=x.bound + 2),
                apply("cast<int32_t>({})", "{}", x, floating=False),
                # No whole number comes near a tie in these costly ones.
                apply("round(tanh({}) * 4)", "np.round(np.tanh({}) * 4)", x, floating=True),
                apply("round(tanh({}) * 3)", "np.round(np.tanh({}) * 3)", x, floating=True),
            ]
        )

    def combine(self, a: Node, b: Node) -> Node:
        if self.chance(0.5):
            a, b = b, a
        kind = self.random.choice("+-**m")
        if kind == "m":
            return apply("maximum({}, {})", "np.maximum({}, {})", a, b)
        limit = 2000 if kind == "*" else EXACT // 2
        a, b = tamed(a, limit), tamed(b, limit)
        text = f"({{}} {kind} {{}})"
        return apply(
            text,
            text,
            a,
            b,
            bound=(a.bound + 1) * (b.bound + 1) if kind == "*" else a.bound + b.bound,
        )

    def binary(self, shape: Shape, depth: int) -> Node:
        a = self.node(shape, depth)
        other = self.narrower(shape) if self.chance(0.7) else shape
        return self.combine(a, self.partner(a, other, depth))

    def select(self, shape: Shape, depth: int) -> Node:
        test = self.node(self.narrower(shape), depth)
        a = self.node(shape, self.random.randint(0, depth))
        floating = a.floating
        text = "where({} > 0, {}, -1)"
        return apply(text, f"np.{text}", test, a, floating=floating)

    def twins(self, shape: Shape, depth: int) -> Node:
        """One formula twice, on the same operands or on others of the same types."""
        state = self.random.getstate()
        a = b = self.node(shape, min(depth, 2))
        if self.chance(0.5):
            self.random.setstate(state)
            b = self.node(shape, min(depth, 2))
        return self.combine(a, self.through_function(b))

    # ---- Reductions and products

    def normalise(self, shape: Shape, depth: int) -> Node:
        """A value combined with a reduction of itself."""
        x = tamed(self.node(shape, min(depth, 2)), 1000)
        first = self.random.randrange(len(shape))
        axes = listed(range(first, len(shape)) if self.chance(0.7) else [first])
        cpp = f"sum<{axes}>({{}}, keepdims)"
        total = apply(cpp, f"np.sum({{}}, ({axes},), keepdims=True)", x, bound=x.bound * 3000)
        return self.combine(x, total)

    def reduction(self, shape: Shape, depth: int) -> Node:
        name = self.random.choice(["sum", "sum", "sum", "max", "min", "argmax", "argmin", "var"])
        keep = "1" in shape
        count = 2 if name in ("sum", "max", "min") and self.chance(0.3) else 1
        sizes = [self.size(0 if name == "sum" else 1) for _ in range(count)]
        for size in sizes:
            if not keep:
                shape = inserted(shape, self.random.randint(0, len(shape)), size)
            elif "1" in shape:
                shape = replaced(shape, shape.index("1"), size)
        axes = [axis for axis, size in enumerate(shape) if size in sizes]
        x = tamed(self.node(shape, depth), 11 if name == "var" else 1000)
        cpp = f"{name}<{listed(axes)}>({{}}{', keepdims' if keep else ''})"
        along = axes[0] if len(axes) == 1 else tuple(axes)
        numpy = f"np.{name}({{}}, {along}, keepdims={keep})"
        if name == "var":
            scale = f"({sizes[0]} * {sizes[0]})"
            cpp = f"round({cpp.format('cast<double>({})')} * static_cast<double>{scale})"
            bound = (11 * LONGEST_FRESH_AXIS) ** 2
            return apply(cpp, f"np.round({numpy} * {scale})", x, bound=bound, floating=True)
        if name.startswith("arg"):
            return apply(cpp, numpy, x, bound=LONGEST_FRESH_AXIS, floating=False)
        growth = LONGEST_FRESH_AXIS**count if name == "sum" else 1
        return apply(cpp, numpy, x, bound=x.bound * growth)

    def product(self, shape: Shape, depth: int) -> Node:
        k = self.size()
        left: Shape = (*shape, k)
        right: Shape = (k,)
        if len(shape) >= 2 and self.chance(0.8):
            left, right = (*shape[:-1], k), (*self.narrower(shape[:-2]), k, shape[-1])
        elif shape and self.chance(0.5):
            left, right = (k,), (*shape[:-1], k, shape[-1])
        a = tamed(self.node(left, self.random.randint(0, depth)), 300)
        b = tamed(self.partner(a, right, depth), 300)
        bound = a.bound * b.bound * LONGEST_FRESH_AXIS
        return apply("matmul({}, {})", "np.matmul({}, {})", a, b, bound=bound)

    # ---- Views

    def permute(self, shape: Shape, depth: int) -> Node:
        order = self.random.sample(range(len(shape)), len(shape))
        x = self.node(tuple(shape[order.index(axis)] for axis in range(len(shape))), depth)
        return apply(f"permute<{listed(order)}>({{}})", f"np.transpose({{}}, {order})", x)

    def window(self, shape: Shape, depth: int) -> Node:
        axis, spelt = self.axis(len(shape))
        if self.chance(0.3):
            x = self.node(shape, depth)
            return apply(f"flip<{spelt}>({{}})", f"np.flip({{}}, {spelt})", x)
        size, *part = self.draw(f"window({shape[axis]})", 4)
        x = self.node(replaced(shape, axis, size), depth)
        cpp = f"slice({{}}, {'all, ' * axis}range({listed(part)}))"
        return apply(cpp, f"{{}}[{':, ' * axis}{':'.join(part)}]", x)

    def index(self, shape: Shape, depth: int) -> Node:
        axis, spelt = self.axis(len(shape) + 1)
        if self.chance(0.3):
            x = self.node(inserted(shape, axis, "1"), depth)
            return apply(f"squeeze<{spelt}>({{}})", f"np.squeeze({{}}, {spelt})", x)
        size = self.size(1)
        (at,) = self.draw(f"number(-{size}, {size} - 1)")
        x = self.node(inserted(shape, axis, size), depth)
        return apply(f"slice({{}}, {'all, ' * axis}{at})", f"{{}}[{':, ' * axis}{at}]", x)

    def broadcast(self, shape: Shape, depth: int) -> Node:
        if "1" in shape:
            axis = shape.index("1")
            x = self.node(replaced(shape, axis), depth)
            return apply(f"unsqueeze<{axis}>({{}})", f"np.expand_dims({{}}, {axis})", x)
        x = self.node(self.narrower(shape), depth)
        sizes = listed(shape)
        return apply(f"broadcast_to({{}}, {sizes})", f"np.broadcast_to({{}}, [{sizes}])", x)

    def reshape(self, shape: Shape, depth: int) -> Node:
        rank = self.random.randint(1, 3)
        x = self.node(self.draw(f"factors({' * '.join(shape) or 1}, {rank})", rank), depth)
        return apply(
            f"reshape({listed(['{}', *shape])})", f"np.reshape({{}}, [{listed(shape)}])", x
        )

    # ---- Assembling and ordering

    def assemble(self, shape: Shape, depth: int) -> Node:
        axis, spelt = self.axis(len(shape))
        kind = self.random.choice(["concat", "concat", "pad", "roll"])
        if kind == "roll":
            (by,) = self.draw("number(-9, 9)")
            x = self.node(shape, depth)
            return apply(f"roll<{spelt}>({{}}, {by})", f"np.roll({{}}, {by}, {spelt})", x)
        first, rest = self.draw(f"terms({shape[axis]})", 2)
        a = self.node(replaced(shape, axis, first), depth)
        if kind == "concat":
            b = self.partner(a, replaced(shape, axis, rest), depth)
            numpy = f"np.concatenate([{{}}, {{}}], {spelt})"
            return apply(f"concat<{spelt}>({{}}, {{}})", numpy, a, b)
        ends = listed(self.draw(f"terms({rest})", 2))
        widths = listed(f"({ends})" if i == axis else "(0, 0)" for i in range(len(shape)))
        numpy = f"np.pad({{}}, [{widths}], constant_values=2)"
        return apply(f"pad<{spelt}>({{}}, {ends}, 2)", numpy, a)

    def take(self, shape: Shape, depth: int) -> Node:
        axis, spelt = self.axis(len(shape))
        size = self.size(1)
        along = self.chance(0.4)
        last = axis + self.random.randint(0, min(2, len(shape) - axis))
        source = (*shape[:axis], size, *shape[last:])
        if along:
            source = replaced(self.narrower(shape, keep_rank=True), axis, size)
        spelt = axis - len(source) if spelt < 0 else axis
        x = self.node(source, depth)
        raw = self.node(shape if along else shape[axis:last], self.random.randint(0, 1))
        cpp = f"(remainder(cast<int64_t>({{}}), 2 * {size}) - {size})"
        at = apply(cpp, f"(np.mod({{}}, 2 * {size}) - {size}).astype(int)", raw)
        name, numpy = ("take_along", "take_along_axis") if along else ("take", "take")
        cpp, numpy = f"{name}<{spelt}>({{}}, {{}})", f"np.{numpy}({{}}, {{}}, {spelt})"
        return apply(cpp, numpy, x, at, bound=x.bound, floating=x.floating)

    def order(self, shape: Shape, depth: int) -> Node:
        _, spelt = self.axis(len(shape))
        x = tamed(self.node(shape, depth), 1000)
        name = self.random.choice(["sort", "argsort", "cumsum"])
        stable = "" if name == "cumsum" else ", kind='stable'"
        bound = {"sort": x.bound, "argsort": 3000, "cumsum": x.bound * 3000}[name]
        cpp, numpy = f"{name}<{spelt}>({{}})", f"np.{name}({{}}, {spelt}{stable})"
        return apply(cpp, numpy, x, bound=bound, floating=x.floating and name != "argsort")
