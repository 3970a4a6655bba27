"""Checks the extension against NumPy, and times it beside NumPy, PyTorch and torch.compile.

python examples/python/compare.py BUILD_FOLDER [--threads N] [--check]
"""

import argparse
import importlib
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

SHAPES = [(8, 768), (256, 768), (4096, 4096)]


def with_numpy(x: Any, gate: Any, weight: Any) -> Any:
    h = x * gate / (1 + np.exp(-gate))
    return h / np.sqrt(np.mean(h * h, axis=-1, keepdims=True) + 1e-6) * weight


def with_torch(x: Any, gate: Any, weight: Any) -> Any:
    h = x * torch.nn.functional.silu(gate)
    return h * torch.rsqrt((h * h).mean(-1, keepdim=True) + 1e-6) * weight


def operands(rows: int, cols: int) -> list[Any]:
    random = np.random.default_rng(1)
    return [random.standard_normal(s, np.float32) for s in ((rows, cols), (rows, cols), cols)]


def check_values(result: Any, arrays: list[Any]) -> None:
    expected = with_numpy(*(a.astype(np.float64) for a in arrays))
    np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-5, atol=1e-6)


def contenders(fused: Any, arrays: list[Any]) -> dict[str, Callable[[], Any]]:
    """Each makes a new result. All are checked, which also compiles and warms them."""
    tensors = [torch.from_numpy(a) for a in arrays]
    calls: dict[str, Callable[[], Any]] = {
        "weft": partial(fused.gated_norm, *arrays),
        "NumPy": partial(with_numpy, *arrays),
        "PyTorch": partial(with_torch, *tensors),
        "torch.compile": partial(torch.compile(with_torch, dynamic=False), *tensors),
    }
    for call in calls.values():
        check_values(call(), arrays)
    return calls


def check_sharing(fused: Any) -> None:
    x, gate, weight = operands(300, 300)
    strided = [x.T, gate[::-1], weight[::-1]]
    out = np.zeros((300, 600), np.float32)[:, ::2]
    # tracemalloc sees NumPy's allocations, so it would see a copy.
    tracemalloc.start()
    fused.gated_norm(*strided, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    check_values(out, strided)

    tensors = [torch.from_numpy(a) for a in (x.copy(), gate, weight)]
    assert isinstance(fused.gated_norm(*tensors), torch.Tensor)
    assert not fused.gated_norm(x, gate, weight).flags.owndata
    fused.gated_norm(*tensors, out=tensors[0])
    check_values(tensors[0], [x, gate, weight])

    np.testing.assert_raises(TypeError, fused.gated_norm, x.astype(np.float64), gate, weight)
    np.testing.assert_raises(ValueError, fused.gated_norm, x, gate, weight[1:])


def microseconds(call: Callable[[], Any]) -> float:
    timer = timeit.Timer(call)
    number, _ = timer.autorange()
    return min(timer.repeat(5, number)) / number * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the folder that holds the extension")
    parser.add_argument("--threads", type=int, default=1, help="for weft and PyTorch")
    parser.add_argument("--check", action="store_true", help="check results, and time nothing")
    options = parser.parse_args()
    sys.path.insert(0, options.build)
    fused = importlib.import_module("fused")
    fused.set_num_threads(options.threads)
    torch.set_num_threads(options.threads)

    check_sharing(fused)
    if options.check:
        contenders(fused, operands(*SHAPES[0]))
        print("The results agree, and nothing was copied.")
        return
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, threads: {options.threads}")
    for shape in SHAPES:
        calls = contenders(fused, operands(*shape))
        print(shape, *(f"{name} {microseconds(f):.1f} us" for name, f in calls.items()), sep="   ")


if __name__ == "__main__":
    main()
