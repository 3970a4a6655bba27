"""weft reads each type of GGUF as the `gguf` package does, and multiplies by it as NumPy does.

The blocks are random bytes, which try every bit, and then those that `llama-quantize` makes.
gguf.cpp saves what weft finds in each matrix.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

try:
    import gguf
    import numpy as np
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

TYPES = ["F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]
RANDOM = np.random.default_rng(1)


def finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def random_matrix(kind: Any, rows: int, blocks: int) -> Any:
    inputs, size = gguf.GGML_QUANT_SIZES[kind]
    if inputs == 1:
        return gguf.quantize(RANDOM.normal(size=(rows, 31 * blocks)).astype("f4"), kind)
    raw = RANDOM.integers(0, 256, (rows * blocks, size), "u1")
    while (spoilt := ~np.isfinite(gguf.dequantize(raw, kind)).all(1)).any():
        raw[spoilt] = RANDOM.integers(0, 256, raw[spoilt].shape, "u1")
    return raw.reshape(rows, -1)


def write_random(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "test")
    writer.add_custom_alignment(64)
    for name in TYPES:
        kind = gguf.GGMLQuantizationType[name]
        for rows, blocks in ((1, 1), (70, 3), (320, 5)):
            writer.add_tensor(f"{name}-{rows}", random_matrix(kind, rows, blocks), raw_dtype=kind)
    finish(writer)


def write_llama(path: Path) -> None:
    """The least that `llama-quantize` takes for a model."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(8)
    writer.add_embedding_length(512)
    writer.add_block_count(1)
    writer.add_feed_forward_length(128)
    writer.add_head_count(8)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tensor("blk.0.ffn_up.weight", RANDOM.standard_t(4, (128, 512)).astype("f4"))
    finish(writer)


def faults(folder: Path, tensor: Any, x: Any) -> list[str]:
    def found(what: str) -> Any:
        return np.load(folder / f"{tensor.name}.{what}.npy")

    w = gguf.dequantize(tensor.data, tensor.tensor_type).astype("f8")
    # An activation moves by at most 1/65534 of the largest, and the sums round in float.
    bound = (1 / 65534 + 1e-6) * np.abs(x).max(1, keepdims=True) * np.abs(w).sum(1)
    panel_rows = -(-len(w) // 64) * 64
    checks = {
        "get": np.array_equal(found("get"), w),
        "embedding": np.array_equal(found("rows"), w),
        "linear": (np.abs(found("many") - x @ w.T) <= bound).all(),
        "linear of one row": (np.abs(found("one") - x[:1] @ w.T) <= bound[:1]).all(),
        "size": int(Path(folder, f"{tensor.name}.bytes").read_text())
        == tensor.n_bytes // len(w) * panel_rows,
    }
    return [
        f"{tensor.name}, {tensor.tensor_type.name}: {what}"
        for what, holds in checks.items()
        if not holds
    ]


def check(folder: Path) -> set[str]:
    """The types in model.gguf, all of which weft must read rightly."""
    tensors = gguf.GGUFReader(folder / "model.gguf").tensors
    inputs = [RANDOM.normal(size=(19, tensor.shape[0])).astype("f4") for tensor in tensors]
    for tensor, x in zip(tensors, inputs):
        np.save(folder / f"{tensor.name}.x.npy", x)
    program = Path(os.environ["WEFT_BINARY_DIR"], "tests", "test_io")
    subprocess.run(
        [program, "[gguf]"], env={**os.environ, "WEFT_ECHO_FOLDER": str(folder)}, check=True
    )
    wrong = [fault for tensor, x in zip(tensors, inputs) for fault in faults(folder, tensor, x)]
    assert not wrong, "\n".join(wrong)
    return {tensor.tensor_type.name for tensor in tensors}


def main() -> int:
    with tempfile.TemporaryDirectory() as root, np.errstate(invalid="ignore"):
        folder = Path(root)
        write_random(folder / "model.gguf")
        assert check(folder) == set(TYPES)
        quantize = os.environ.get("WEFT_LLAMA_QUANTIZE") or shutil.which("llama-quantize")
        if not quantize:
            print("skipped: random blocks agree, but llama-quantize is not installed")
            return 77
        write_llama(folder / "whole.gguf")
        for name in TYPES:
            command = [quantize, "--pure", "whole.gguf", "model.gguf", name]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
            assert check(folder) == {name}
    return 0


if __name__ == "__main__":
    sys.exit(main())
