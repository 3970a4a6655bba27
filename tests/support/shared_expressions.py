"""Random tuples of expressions that share values, by `let` or by repeating them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from random_expressions import (
    LONGEST_FRESH_AXIS,
    Expression,
    Node,
    apply,
    listed,
    replaced,
    tamed,
)


class SharedExpression(Expression):
    """A few values of one shape, each made of those before, and then outputs made of them."""

    def formula(self, depth: int) -> Node:
        rank = self.random.choice([1, 2, 2, 2, 3])
        self.shape = tuple(self.size(1) for _ in range(rank))
        self.shared: list[Node] = []
        return self.scope(self.random.randint(1, max(depth, 1)))

    def scope(self, levels: int) -> Node:
        if levels == 0:
            outputs = [self.output() for _ in range(self.random.choice([1, 2, 2, 3, 3]))]
            holes = listed("{}" for _ in outputs)
            if len(outputs) == 1 and self.chance(0.7):
                return outputs[0]
            return apply(f"std::make_tuple({holes})", f"({holes},)", *outputs)
        values = [tamed(self.value(), 1000) for _ in range(self.random.choice([1, 1, 2]))]
        if self.chance(0.25) and all(len(value.cpp) < 50 for value in values):
            self.shared += values
            return self.scope(levels - 1)
        names = [f"t{len(self.shared) + i}" for i in range(len(values))]
        self.shared += [replace(v, cpp=name, numpy=name) for v, name in zip(values, names)]
        holes = listed("{}" for _ in values)
        parameters = listed(f"[[maybe_unused]] const auto& {name}" for name in names)
        body = self.scope(levels - 1)
        cpp = f"let({holes}, [&]({parameters}) {{{{ return {{}}; }}}})"
        numpy = f"(lambda {listed(names)}: {body.numpy})({holes})"
        return apply(cpp, numpy, *values, body)

    def any_shared(self) -> Node:
        return self.random.choice(self.shared[-3:])

    def value(self) -> Node:
        """Another value of the common shape."""
        if not self.shared:
            return self.node(self.shape, self.random.randint(0, 2))
        rules: list[Callable[[], Node]] = [
            lambda: self.through_function(self.any_shared()),
            lambda: self.combine(self.any_shared(), self.through_function(self.any_shared())),
            lambda: self.combine(self.any_shared(), self.node(self.narrower(self.shape), 1)),
            lambda: self.combine(self.any_shared(), self.folded(self.any_shared(), keep=True)),
            lambda: self.times(self.any_shared(), self.shape[-1]),
        ]
        if not self.plain:
            flipped = apply("flip<0>({})", "np.flip({}, 0)", self.any_shared())
            rules.append(lambda: self.combine(self.any_shared(), flipped))
            whole = self.any_shared()
            first = apply("slice({}, 0)", "{}[0]", whole)
            rules += [lambda: self.combine(whole, first)] * 2
        return self.random.choice(rules)()

    def times(self, x: Node, columns: str) -> Node:
        """A product, whose last axis has the size `columns`."""
        weights = self.leaf((self.shape[-1], columns))
        self.limits.add(replaced(self.shape, len(self.shape) - 1, columns))
        x = tamed(x, 300)
        bound = x.bound * weights.bound * LONGEST_FRESH_AXIS
        return apply("matmul({}, {})", "np.matmul({}, {})", x, weights, bound=bound)

    def folded(self, x: Node, keep: bool, rank: int = 0) -> Node:
        rank = rank or len(self.shape)
        name = self.random.choice(["sum", "sum", "max", "argmin"])
        count = 1 if name == "argmin" or self.chance(0.7) else self.random.randint(1, rank)
        axes = sorted(self.random.sample(range(rank), count))
        along = axes[0] if count == 1 else tuple(axes)
        x = tamed(x, 1000)
        cpp = f"{name}<{listed(axes)}>({{}}{', keepdims' if keep else ''})"
        numpy = f"np.{name}({{}}, {along}, keepdims={keep})"
        if name == "argmin":
            return apply(cpp, numpy, x, bound=LONGEST_FRESH_AXIS, floating=False)
        return apply(cpp, numpy, x, bound=x.bound * (3000 if name == "sum" else 1))

    def output(self) -> Node:
        rules: list[Callable[[], Node]] = [
            self.any_shared,
            self.value,
            self.value,
            lambda: self.folded(self.value(), self.chance(0.3)),
            lambda: self.folded(self.any_shared(), self.chance(0.3)),
            lambda: self.folded(self.folded(self.value(), keep=True), keep=False),
            lambda: self.folded(self.times(self.any_shared(), self.size(1)), keep=False),
            # It has the others' rank, but sizes of its own.
            lambda: self.node(tuple(self.size() for _ in self.shape), 1),
        ]
        return self.random.choice(rules)()
