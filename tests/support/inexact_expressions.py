"""Random expressions whose values are not whole numbers, and so are compared within a tolerance.

They use only continuous functions of such values, so that a rounding cannot flip a choice.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from random_expressions import MAX_RANK, Expression, Node, Shape, apply, inserted, listed, tamed

INTEGERS = ("int8_t", "uint8_t", "int32_t", "int64_t")


def both(text: str, *xs: Node) -> Node:
    """Applies a formula that NumPy spells alike, given `np.` where `@` stands."""
    return apply(text.replace("@", ""), text.replace("@", "np."), *xs, floating=True)


class WeakExpression(Expression):
    """Scalars, masks, integers and a few `double` operands, assigned to a `double` destination.

    A step that is computed in `float` leaves an error of about 1e-8.
    """

    destination = "double"
    tolerance = 1e-12

    def integers(self, shape: Shape) -> Node:
        return self.leaf(shape, INTEGERS)

    def number(self) -> str:
        return self.random.choice(["0.1", "0.3", "0.7", "-1.1"])

    def start(self, shape: Shape) -> Node:
        if self.chance(0.15):
            return self.leaf(shape, ("double",))
        a, b = self.number(), self.number()
        texts = [
            f"({{}} * {a})",
            f"@where({{}} > 0, {a}, {b})",
            f"(({{}} > 0.5) * {a})",
            "({} / 7)",
        ]
        return both(self.random.choice(texts), self.integers(shape))

    def partner(self, first: Node, shape: Shape, depth: int) -> Node:
        return self.node(shape, self.random.randint(0, depth))

    def node(self, shape: Shape, depth: int) -> Node:
        if depth == 0:
            return self.start(shape)
        self.limits.add(shape)
        rules: list[Callable[[Shape, int], Node]] = [self.unary, self.select, self.twins]
        rules += [self.binary] * 3
        others = [self.reshape]
        if len(shape) < MAX_RANK:
            rules += [self.reduction] * 2 + [self.product]
            others += [self.index]
        if shape:
            rules += [self.permute, self.normalise]
            others += [self.window, self.broadcast, self.assemble, self.assemble, self.order]
        made = self.random.choice(rules if self.plain else rules + others)(shape, depth - 1)
        return replace(made, bound=1)  # Taming is not continuous, and is not needed.

    def through_function(self, x: Node) -> Node:
        texts = ["@tanh({})", "@exp(-@abs({}))", "@sqrt(@abs({}) + 0.3)", "(0.1 - {})", "({} / 3)"]
        return both(self.random.choice(texts), x)

    def combine(self, a: Node, b: Node) -> Node:
        texts = [
            "({} + {})",
            "({} - {})",
            "({} * {})",
            "({} / (@square({}) + 1))",
            "@maximum({}, {})",
        ]
        return both(self.random.choice(texts), *self.random.sample([a, b], 2))

    def select(self, shape: Shape, depth: int) -> Node:
        text = f"@where({{}} > {self.number()}, {{}}, {self.number()})"
        return both(text, self.integers(self.narrower(shape)), self.node(shape, depth))

    def reduction(self, shape: Shape, depth: int) -> Node:
        name = self.random.choice(["sum", "max", "mean", "var"])
        axis = self.random.randint(0, len(shape))
        shape = inserted(shape, axis, self.size(1))
        of_integers = name in ("mean", "var") and self.chance(0.4)
        x = self.integers(shape) if of_integers else self.node(shape, depth)
        return apply(f"{name}<{axis}>({{}})", f"np.{name}({{}}, {axis})", x, floating=True)

    def order(self, shape: Shape, depth: int) -> Node:
        _, axis = self.axis(len(shape))
        name = self.random.choice(["sort", "cumsum"])
        return apply(f"{name}<{axis}>({{}})", f"np.{name}({{}}, {axis})", self.node(shape, depth))


class FarExpression(Expression):
    """A statistic of whole numbers that have been moved so far from zero that no bit is to spare.

    The statistics do not depend on that shift, so the reference and NumPy leave it out.
    """

    tolerance = 1e-5

    def formula(self, depth: int) -> Node:
        shape = tuple(self.size(1) for _ in range(self.random.randint(1, 3)))
        x = tamed(self.node(shape, self.random.randint(0, depth - 1)), 11)
        name = self.random.choice(["var", "stddev", "normalised"])
        if name == "normalised":
            numpy = "(lambda v: (v - v.mean(-1, keepdims=True)) / np.sqrt(v.var(-1, keepdims=True) + 1e-5))"
            return apply("normalised(far_from_zero({}))", numpy + "({})", x)
        count = self.random.randint(1, len(shape))
        axes = listed(sorted(self.random.sample(range(len(shape)), count)))
        numpy = f"np.{name.replace('stddev', 'std')}({{}}, ({axes},))"
        return apply(f"{name}<{axes}>(far_from_zero({{}}))", numpy, x)
