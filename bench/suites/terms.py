"""Parts of a formula, each written three ways at once: for weft, for a plain loop and for NumPy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

# The C++ indices of one element, in a loop.
Index = list[str]


@dataclass(frozen=True)
class Size:
    """`text` is how C++ finds the `value` at run time."""

    value: int
    text: str

    def __add__(self, other: Size) -> Size:
        return Size(self.value + other.value, f"({self.text} + {other.text})")

    def __mul__(self, other: Size) -> Size:
        return Size(self.value * other.value, f"({self.text} * {other.text})")


def constant(value: int) -> Size:
    return Size(value, str(value))


Shape = list[Size]


@dataclass(frozen=True)
class Term:
    weft: str
    numpy: str
    at: Callable[[Index], str]


def with_item(items: list[str], axis: int, item: str) -> list[str]:
    return [*items[:axis], item, *items[axis + 1 :]]


def listed(axes: list[int]) -> str:
    return ", ".join(map(str, axes))


def nested(shape: Shape, axes: list[int], body: str) -> str:
    """Loops over `i0`, `i1` and so on, for the given axes."""
    return "".join(f"FOR(i{axis}, {shape[axis].text}) " for axis in axes) + f"{{ {body} }}"


def named(name: str) -> Term:
    return Term(name, name, lambda i: f"{name}({', '.join(i)})")


def permuted(x: Term, order: list[int]) -> Term:
    return Term(
        f"permute<{listed(order)}>({x.weft})",
        f"{x.numpy}.transpose({listed(order)})",
        lambda i: x.at([i[order.index(axis)] for axis in range(len(order))]),
    )


def sliced(x: Term, axis: int, start: int, step: int) -> Term:
    return Term(
        f"slice({x.weft}, {'all, ' * axis}range({start}, none, {step}))",
        f"{x.numpy}[{':, ' * axis}{start}::{step}]",
        lambda i: x.at(with_item(i, axis, f"{start} + {step} * ({i[axis]})")),
    )


def flipped(x: Term, axis: int, size: Size) -> Term:
    return Term(
        f"flip<{axis}>({x.weft})",
        f"np.flip({x.numpy}, {axis})",
        lambda i: x.at(with_item(i, axis, f"{size.text} - 1 - ({i[axis]})")),
    )


def repeated(x: Term, axes: list[int]) -> Term:
    """`x` has a size of 1 on these axes."""
    return Term(x.weft, x.numpy, lambda i: x.at(["0" if a in axes else k for a, k in enumerate(i)]))


def joined(a: Term, b: Term, axis: int, first: Size) -> Term:
    return Term(
        f"concat<{axis}>({a.weft}, {b.weft})",
        f"np.concatenate(({a.numpy}, {b.numpy}), {axis})",
        lambda i: (
            f"({i[axis]} < {first.text} ? {a.at(i)} : "
            f"{b.at(with_item(i, axis, f'{i[axis]} - {first.text}'))})"
        ),
    )


def padded(x: Term, axis: int, shape: Shape) -> Term:
    """One zero goes before. `shape` is that of the result."""
    widths = [(int(a == axis), 0) for a in range(len(shape))]
    return Term(
        f"pad<{axis}>({x.weft}, 1, 0)",
        f"np.pad({x.numpy}, {widths})",
        lambda i: f"({i[axis]} < 1 ? 0 : {x.at(with_item(i, axis, f'{i[axis]} - 1'))})",
    )


def rolled(x: Term, axis: int, size: Size) -> Term:
    return Term(
        f"roll<{axis}>({x.weft}, 1)",
        f"np.roll({x.numpy}, 1, {axis})",
        lambda i: x.at(with_item(i, axis, f"({i[axis]} == 0 ? {size.text} : {i[axis]}) - 1")),
    )


def taken(x: Term, axis: int, ids: Term) -> Term:
    return Term(
        f"take<{axis}>({x.weft}, {ids.weft})",
        f"{x.numpy}.take({ids.numpy}, {axis})",
        lambda i: x.at(with_item(i, axis, ids.at([i[axis]]))),
    )


def combined(spellings: tuple[str, str, str], cpp_type: str, *operands: Term) -> Term:
    """`spellings` are formats for weft, NumPy and the loop."""
    return Term(
        spellings[0].format(*(x.weft for x in operands)),
        spellings[1].format(*(x.numpy for x in operands)),
        lambda i: f"{cpp_type}({spellings[2].format(*(x.at(i) for x in operands))})",
    )
