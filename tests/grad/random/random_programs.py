"""Random chains of statements, each written in C++ and in Python for NumPy or PyTorch."""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Shape = tuple[int, ...]
SIZES = (2, 3, 4)

# Pairs of C++ and Python. In them, {0} to {2} are operands, {a} is an axis and {c} a constant.
UNARY = [
    *((f"{name}({{0}})", f"xp.{name}({{0}})") for name in ("tanh", "sin", "abs", "square")),
    ("exp(0.3 * {0})", "xp.exp(0.3 * {0})"),
    ("sqrt(square({0}) + {c})", "xp.sqrt({0} ** 2 + {c})"),
    ("log(square({0}) + {c})", "xp.log({0} ** 2 + {c})"),
    ("relu({0})", "xp.where({0} > 0, {0}, 0 * {0})"),
    ("sigmoid({0})", "(1 / (1 + xp.exp(-{0})))"),
    ("(-{0})", "(-{0})"),
    ("({c} * {0})", "({c} * {0})"),
    (
        "elementwise([k = {c}](auto t) {{ return k * t * sin(t); }}, {0})",
        "({c} * {0} * xp.sin({0}))",
    ),
]
BINARY = [
    *(2 * [(f"({{0}} {sign} {{1}})", f"({{0}} {sign} {{1}})") for sign in "+-*"]),
    ("({0} / (square({1}) + {c}))", "({0} / ({1} ** 2 + {c}))"),
    ("maximum({0}, {1})", "xp.maximum({0}, {1})"),
    ("where({0} > {c}, {1}, {0})", "xp.where({0} > {c}, {1}, {0})"),
    ("elementwise([](auto s, auto t) {{ return s * cos(t); }}, {0}, {1})", "({0} * xp.cos({1}))"),
]
PRODUCTS = [
    ("matmul({0}, {1})", "({0} @ {1})"),
    ("matmul({0}, transpose({1}))", "({0} @ xp.swapaxes({1}, -1, -2))"),
    ('einsum<"ij,kj->ki">({0}, {1})', "xp.einsum('ij,kj->ki', {0}, {1})"),
    ('einsum<"bij,bj->bi">({0}, {1})', "xp.einsum('bij,bj->bi', {0}, {1})"),
    ("concat<{a}>({0}, {1})", "xp.concatenate(({0}, {1}), {a})"),
]
FOLDS = [
    *(
        (f"{ours}<{{a}}>({{0}}{keep})", f"xp.{theirs}({{0}}, axis={{a}}, keepdims={bool(keep)})")
        for ours, theirs in (("sum", "sum"), ("mean", "mean"), ("max", "amax"), ("prod", "prod"))
        for keep in ("", ", keepdims")
    ),
    ("logsumexp<{a}>({0})", "xp.log(xp.exp({0}).sum({a}))"),
    ("var<{a}>({0})", "(({0} - {0}.mean({a}, keepdims=True)) ** 2).mean({a})"),
    ("softmax<{a}>({0})", "(xp.exp({0}) / xp.exp({0}).sum({a}, keepdims=True))"),
    ("({0} - mean<{a}>({0}, keepdims))", "({0} - {0}.mean({a}, keepdims=True))"),
    ("cumsum<{a}>({0})", "xp.cumsum({0}, {a})"),
    ("sort<{a}>({0})", "sort({0}, {a})"),
]
VIEWS = [
    ("transpose<0, -1>({0})", "xp.swapaxes({0}, 0, -1)"),
    ("unsqueeze<{a}>({0})", "{0}[(slice(None),) * {a} + (None,)]"),
    ("flip<{a}>({0})", "xp.flip({0}, ({a},))"),
    ("slice({0}, range(1, none))", "{0}[1:]"),
    ("slice({0}, all, range(none, none, 2))", "{0}[:, ::2]"),
    ("slice({0}, -1)", "{0}[-1]"),
    ("reshape({0}, -1, 1)", "{0}.reshape(-1, 1)"),
    ("diagonal({0})", "xp.diagonal({0}, 0, -2, -1)"),
    ("roll<{a}>({0}, 1)", "xp.roll({0}, 1, {a})"),
    ("take<0>({0}, picks)", "{0}[[-1, 0, -1]]"),
]


def run(code: str, xp: Any, inputs: list[Any]) -> Any:
    def sort(x: Any, axis: int) -> Any:
        return np.sort(x, axis) if xp is np else xp.sort(x, dim=axis, stable=True).values

    names = {"xp": xp, "sort": sort} | {f"x{i}": x for i, x in enumerate(inputs)}
    exec(code, names)  # noqa: S102
    return names["result"]


@dataclass
class Term:
    cpp: str
    python: str
    shape: Shape
    size: int = 1


@dataclass
class Program:
    """`cpp` is the body of a function of x0, x1 and x2, and `python` sets `result` from them."""

    shapes: list[Shape]
    cpp: list[str] = field(default_factory=list)
    python: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        whole = tuple(dice.choice(SIZES) for _ in range(dice.choice((2, 2, 3))))
        others = [dice.choice((whole, whole, whole[1:], whole[::-1])) for _ in range(2)]
        self.program = Program([whole, *others])
        self.named = [Term(f"x{i}", f"x{i}", s) for i, s in enumerate(self.program.shapes)]
        self.count = 0

    def applied(self, forms: tuple[str, str], operands: list[Term]) -> Term | None:
        """Nothing if the shapes do not suit."""
        if not operands[0].shape:
            if forms not in UNARY + BINARY:
                return None
        elif "transpose(" in forms[0] and len(operands[-1].shape) < 2:
            return None
        axis = self.dice.randrange(max(len(operands[0].shape), 1))
        more = {"a": axis, "c": self.dice.choice((0.25, 0.5, 1.5))}
        trial = "result = " + forms[1].format("x0", "x1", **more)
        try:
            shape = np.shape(run(trial, np, [np.ones(x.shape) for x in operands]))
        except (ValueError, IndexError):
            return None
        if len(shape) > 3 or 0 in shape:
            return None
        return Term(
            forms[0].format(*(x.cpp for x in operands), **more),
            forms[1].format(*(x.python for x in operands), **more),
            shape,
            2 + sum(x.size * forms[0].count(f"{{{i}}}") for i, x in enumerate(operands)),
        )

    def name(self, term: Term) -> Term:
        self.count += 1
        name = f"v{self.count}"
        self.program.python.append(f"{name} = {term.python}")
        return Term(name, name, term.shape, term.size)

    def with_let(self, depth: int) -> Term:
        value = self.term(depth - 1)
        own = self.name(value)
        own.size = 1
        outer, self.named = self.named, [own, own, self.dice.choice(self.named)]
        body = self.term(depth)
        self.named = outer
        cpp = f"let({value.cpp}, [&]([[maybe_unused]] auto {own.cpp}) {{ return {body.cpp}; }})"
        return Term(cpp, body.python, body.shape, value.size + body.size)

    def term(self, depth: int) -> Term:
        if depth == 0:
            return self.dice.choice(self.named + self.named[-1:])
        if depth == 2 and self.dice.random() < 0.15:
            return self.with_let(depth)
        while True:
            kinds = (UNARY, BINARY, PRODUCTS, FOLDS, VIEWS)
            forms = self.dice.choice(self.dice.choices(kinds, (2, 5, 3, 3, 3))[0])
            operands = [self.term(depth - 1)]
            if "{1}" in forms[0]:
                operands.append(self.term(self.dice.randrange(depth)))
                self.dice.shuffle(operands)
            if (made := self.applied(forms, operands)) and made.size < 60:
                return made

    def written(self) -> Program:
        for _ in range(self.dice.randrange(3)):
            term = self.term(2)
            own = self.name(term)
            # A formula that `auto` names is copied into each use, and a variable is shared.
            if self.dice.random() < 0.6:
                self.program.cpp.append(f"const auto {own.cpp} = eval({term.cpp});")
                own.size = 1
            else:
                self.program.cpp.append(f"const auto {own.cpp} = {term.cpp};")
            self.named.append(own)
        last = self.term(self.dice.choice((2, 3)))
        self.program.cpp.append(f"return {last.cpp};")
        self.program.python.append(f"result = {last.python}")
        return self.program


def programs(seed: int, count: int) -> list[Program]:
    return [Writer(random.Random(1000 * seed + i)).written() for i in range(count)]
