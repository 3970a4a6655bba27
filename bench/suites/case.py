"""One piece of work, written for weft and for its peers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Function = Callable[..., Any]

# For a stencil: the inside of an axis, and its neighbours on either side.
STEPS = "const auto lo = range(0, -2), c = range(1, -1), hi = range(2, none);"


@dataclass(frozen=True)
class Input:
    """Random elements from `low` up to `high`, unless `make` gives others."""

    dtype: str
    shape: tuple[int, ...]
    low: float = -1
    high: float = 1
    make: Callable[[np.random.Generator], Any] | None = None

    def values(self, random: np.random.Generator) -> Array:
        if self.make is not None:
            return np.array(self.make(random), self.dtype).reshape(self.shape)
        if self.dtype.startswith("complex"):
            re, im = random.uniform(self.low, self.high, (2, *self.shape))
            return np.array(re + 1j * im, self.dtype)
        if self.dtype.startswith("float"):
            return np.array(random.uniform(self.low, self.high, self.shape), self.dtype)
        return np.array(random.integers(int(self.low), int(self.high), self.shape), self.dtype)


def f32(*shape: int, low: float = -1, high: float = 1) -> Input:
    return Input("float32", shape, low, high)


def f64(*shape: int, low: float = -1, high: float = 1) -> Input:
    return Input("float64", shape, low, high)


def u8(*shape: int) -> Input:
    return Input("uint8", shape, 0, 256)


def indices(bound: int, *shape: int) -> Input:
    return Input("int64", shape, 0, bound)


def numbers(*values: int) -> Input:
    """Sizes or shifts that the compiler must not know."""
    return Input("int64", (len(values),), make=lambda _: values)


@dataclass(frozen=True)
class Case:
    """The arrays whose names start with `out` are the results.

    `weft` is C++ in which each array is a tensor, and `prepare` runs before it, untimed. In `loop`,
    an array `a` has elements `a(i, j)`, sizes `a_0` and `a_1`, and the address `a_data`.
    The Python functions take arrays by name. They return the results, or else write them.
    `compiled` runs under both `torch.compile` and `jax.jit`. It may also take `xp`, which is
    `torch` or `jax.numpy`, and `nn`, which has that system's own activations.
    """

    name: str
    arrays: dict[str, Input]
    weft: str
    prepare: str = ""
    loop: str = ""
    numpy: Function | None = None
    compiled: Function | None = None
    # For work too small to match an inlined loop, the target in place of a ratio.
    nanoseconds: float | None = None
    # As a share of the largest result.
    tolerance: float = 1e-4
    # Whether a peer's BLAS has threads that spin for long after a turn.
    uses_blas: bool = False
    # What else the two kinds of C++ include.
    weft_header: str = ""
    loop_header: str = ""
    # If there are any, the results are a loss and its gradients for these arrays. The loss sums
    # what `compiled` returns, each times one of the `seeds` if there are any.
    variables: tuple[str, ...] = ()

    @property
    def results(self) -> list[str]:
        return [name for name in self.arrays if name.startswith("out")]

    @property
    def seeds(self) -> list[str]:
        return [name for name in self.arrays if name.startswith("seed")]
