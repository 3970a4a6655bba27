"""Draws an expression's sizes ahead of time, as differential/trial.hpp does for each trial."""

from __future__ import annotations

import math
import random

from random_expressions import Expression, Shape

MOST_ELEMENTS = 256  # What a `fixed` holds of the widest type.


class StaticSizes:
    """Small sizes, for operands that have them in their types."""

    def __init__(self, e: Expression, seed: str) -> None:
        self.random = random.Random(seed)
        self.n: list[int] = []
        while True:
            self.n = []
            for draw in e.draws:
                self.n += eval(f"self.{draw}", {"n": self.n, "self": self})
            if all(math.prod(self.of(shape)) <= MOST_ELEMENTS for shape in e.limits):
                return

    def of(self, shape: Shape) -> list[int]:
        return [int(eval(size, {"n": self.n})) for size in shape]

    def number(self, least: int, most: int) -> list[int]:
        return [self.random.randint(least, most)]

    def size(self, least: int) -> list[int]:
        return [self.random.choice([least, 17, *[1, 2, 2, 3, 3, 4, 4, 5] * 3])]

    def size_or_one(self, full: int) -> list[int]:
        return [self.random.choice([1, full, full])]

    def terms(self, total: int) -> list[int]:
        first = self.random.randint(0, total)
        return [first, total - first]

    def factors(self, total: int, count: int) -> list[int]:
        if count == 1:
            return [total]
        factor = self.random.choice([i for i in range(1, 10) if total % i == 0])
        return [factor, *self.factors(total // factor, count - 1)]

    def window(self, count: int) -> list[int]:
        return [count + 1, 1, count + 1, 1]
