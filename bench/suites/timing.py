"""Runs weft and its peers in turn on the same values, and checks that they agree."""

from __future__ import annotations

import ctypes
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from building import loop_function, weft_function
from case import Array, Case, Function

TURNS = 7
TURN_SECONDS = 0.002
# The run-time compilers' workers spin after a turn, and would take a core from whoever is next.
SETTLING_SECONDS = 0.03
BLAS_SETTLING_SECONDS = 0.15

Arrays = dict[str, Array]
Work = Callable[[], Any]


@dataclass
class Runner:
    """`seconds(n, untimed)` times `n` runs, after some on the same memory that warm the caches."""

    results: list[Array]
    seconds: Callable[[int, int], float]


@dataclass
class Timing:
    name: str
    nanoseconds: float | None
    weft: float
    peers: dict[str, float]

    @property
    def peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peers[self.peer] / self.weft


def aligned_copy(x: Array) -> Array:
    """Starts on a cache line, as weft's tensors do."""
    room = np.empty(x.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def in_cpp(module: ctypes.CDLL, symbol: str, case: Case, arrays: Arrays) -> Runner:
    entry = module[symbol]
    entry.restype = ctypes.c_double

    def seconds(repeats: int, untimed: int) -> float:
        shapes = [np.array(x.shape, np.int64) for x in arrays.values()]
        table = np.array([(x.ctypes.data, s.ctypes.data) for x, s in zip(arrays.values(), shapes)])
        counts = map(ctypes.c_int64, (repeats, untimed))
        return float(entry(ctypes.c_void_p(table.ctypes.data), *counts))

    seconds(0, 1)
    return Runner([arrays[name].copy() for name in case.results], seconds)


def in_python(work: Work, case: Case, arrays: Arrays) -> Runner:
    def seconds(repeats: int, untimed: int) -> float:
        for _ in range(untimed):
            work()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        return time.perf_counter() - start

    returned = work()
    if returned is None:
        returned = tuple(arrays[name] for name in case.results)
    results = returned if isinstance(returned, tuple) else (returned,)
    return Runner([np.asarray(x).copy() for x in results], seconds)


def arguments_of(function: Function, named: dict[str, Any]) -> dict[str, Any]:
    return {name: named[name] for name in inspect.signature(function).parameters if name in named}


def with_numpy(function: Function, arrays: Arrays) -> Work:
    given = arguments_of(function, arrays).values()
    return lambda: function(*given)


def in_system(function: Function, xp: Any, **nn: Function) -> Function:
    return partial(function, **arguments_of(function, {"xp": xp, "nn": SimpleNamespace(**nn)}))


def in_torch(function: Function) -> Function:
    import torch
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if not pick_vec_isa():
        raise RuntimeError("torch.compile found no vector instructions, which would flatter weft")
    own = {name: getattr(torch, name) for name in ("erf", "logsumexp", "sigmoid", "softmax")}
    own |= {"gelu": torch.nn.functional.gelu, "silu": torch.nn.functional.silu}
    return in_system(function, torch, **own)


def in_jax(function: Function) -> Function:
    import jax

    own = {name: getattr(jax.nn, name) for name in ("logsumexp", "sigmoid", "silu", "softmax")}
    own |= {"erf": jax.lax.erf, "gelu": partial(jax.nn.gelu, approximate=False)}
    return in_system(function, jax.numpy, **own)


def with_torch(function: Function, arrays: Arrays) -> Work:
    import torch

    given = {name: torch.from_numpy(x) for name, x in arguments_of(function, arrays).items()}
    torch.compiler.reset()
    compiled = torch.compile(in_torch(function), fullgraph=True, dynamic=False)
    return lambda: compiled(**given)


def with_jax(function: Function, arrays: Arrays) -> Work:
    import jax

    given = jax.device_put(arguments_of(function, arrays))
    compiled = jax.jit(in_jax(function))
    wait_for: Function = jax.block_until_ready
    return lambda: wait_for(compiled(**given))


def loss_of(case: Case, function: Function) -> Function:
    """A function of the three groups that `loss_arguments` gives."""
    names = case.variables

    def loss(variables: list[Any], others: dict[str, Any], seeds: list[Any]) -> Any:
        results = function(**dict(zip(names, variables)), **others)
        if not seeds:
            return results
        results = results if isinstance(results, tuple) else (results,)
        first, *rest = [(result * seed).sum() for result, seed in zip(results, seeds)]
        return sum(rest, first)

    return loss


def loss_arguments(case: Case, function: Function, arrays: Arrays, convert: Function) -> list[Any]:
    others = {name: convert(x) for name, x in arguments_of(function, arrays).items()}
    variables = [others.pop(name) for name in case.variables]
    return [variables, others, [convert(arrays[name]) for name in case.seeds]]


def with_torch_func(case: Case, function: Function, arrays: Arrays) -> Work:
    """Compiles both passes as one graph."""
    import torch

    given = loss_arguments(case, function, arrays, torch.from_numpy)
    torch.compiler.reset()
    both = torch.func.grad_and_value(loss_of(case, in_torch(function)))
    compiled = torch.compile(both, fullgraph=True, dynamic=False)

    def work() -> Any:
        gradients, loss = compiled(*given)
        return loss, *gradients

    return work


def with_torch_autograd(case: Case, function: Function, arrays: Arrays) -> Work:
    """Compiles each pass by itself. Resetting the compiler would undo `with_torch_func`."""
    import torch

    given = loss_arguments(case, function, arrays, torch.from_numpy)
    variables = [x.requires_grad_() for x in given[0]]
    compiled = torch.compile(loss_of(case, in_torch(function)), fullgraph=True, dynamic=False)

    def work() -> Any:
        loss = compiled(*given)
        return loss.detach(), *torch.autograd.grad(loss, variables, materialize_grads=True)

    return work


def with_jax_grad(case: Case, function: Function, arrays: Arrays) -> Work:
    import jax

    given = loss_arguments(case, function, arrays, jax.device_put)
    compiled = jax.jit(jax.value_and_grad(loss_of(case, in_jax(function))))
    wait_for: Function = jax.block_until_ready

    def work() -> Any:
        loss, gradients = wait_for(compiled(*given))
        return loss, *gradients

    return work


def python_peers(case: Case) -> dict[str, Callable[[Arrays], Work]]:
    peers: dict[str, Callable[[Arrays], Work]] = {}
    if case.numpy is not None:
        peers["NumPy"] = partial(with_numpy, case.numpy)
    if case.compiled is not None and case.variables:
        peers["torch.compile, func"] = partial(with_torch_func, case, case.compiled)
        peers["torch.compile, autograd"] = partial(with_torch_autograd, case, case.compiled)
        peers["jax.jit"] = partial(with_jax_grad, case, case.compiled)
    elif case.compiled is not None:
        peers["torch.compile"] = partial(with_torch, case.compiled)
        peers["jax.jit"] = partial(with_jax, case.compiled)
    return peers


def check(case: Case, peer: str, ours: list[Array], theirs: list[Array]) -> None:
    for a, b in zip(ours, theirs, strict=True):
        b = b.reshape(a.shape)
        if not (finite := np.isfinite(b)).all():
            if not np.array_equal(a[~finite], b[~finite], equal_nan=True):
                raise ArithmeticError(f"{case.name}: weft and {peer} differ in NaN or infinities")
            a, b = np.where(finite, a, 0), np.where(finite, b, 0)
        allowed = case.tolerance * np.abs(b).max() if a.dtype.kind in "fc" else 0
        error = np.abs(a.astype(np.result_type(a, np.float64)) - b).max()
        if not error <= allowed:
            raise ArithmeticError(f"{case.name}: weft and {peer} differ by {error}")


def measure(module: ctypes.CDLL, case: Case) -> Timing:
    np.seterr(all="ignore")
    random = np.random.default_rng(0)
    values = {name: x.values(random) for name, x in case.arrays.items()}

    def fresh() -> Arrays:
        return {name: aligned_copy(x) for name, x in values.items()}

    runners = {"weft": in_cpp(module, weft_function(case)[0], case, fresh())}
    if case.loop:
        runners["loop"] = in_cpp(module, loop_function(case)[0], case, fresh())
    for peer, prepare in python_peers(case).items():
        arrays = fresh()
        runners[peer] = in_python(prepare(arrays), case, arrays)
    for peer in list(runners)[1:]:
        check(case, peer, runners["weft"].results, runners[peer].results)

    best = {name: runner.seconds(1, 1) for name, runner in runners.items()}
    for turn in range(TURNS):
        for name, runner in runners.items():
            # A peer that is far behind another need not be timed exactly.
            others = [best[other] for other in runners if other not in ("weft", name)]
            if turn > 0 and name != "weft" and any(3 * other < best[name] for other in others):
                continue
            settling = SETTLING_SECONDS if case.compiled is not None else 0
            settling += BLAS_SETTLING_SECONDS if case.uses_blas else 0
            untimed = 1 + int(settling / best[name])
            repeats = max(int(TURN_SECONDS / best[name]), 1)
            best[name] = min(best[name], runner.seconds(repeats, untimed) / repeats)
    return Timing(case.name, case.nanoseconds, best.pop("weft"), best)
