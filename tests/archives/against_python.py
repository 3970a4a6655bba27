"""weft reads the archives that NumPy and the safetensors package write, and they read weft's.

The hidden echo tests load each file in the folder `in`, and save it again in `out`. If a package
or a format's library is missing, the rest is still checked, and the result is a skip.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

try:
    import numpy as np
except ImportError:
    sys.exit(77)

PROGRAM = Path(os.environ["WEFT_BINARY_DIR"], "tests", "archives", "test_archives")
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

Arrays = dict[str, Any]


def samples() -> Arrays:
    random: Any = np.random.default_rng(1)
    arrays: Arrays = {"bool": random.normal(size=(3, 5)) > 0}
    for name in INTEGERS:
        limits = np.iinfo(name)
        arrays[name] = random.integers(limits.min, limits.max, (3, 5), name, endpoint=True)
    for name in ("float16", "float32", "float64"):
        arrays[name] = random.normal(size=(3, 5)).astype(name)
    arrays["special"] = np.array([[np.nan, -np.inf, -0.0]], "float32")
    arrays["scalar"] = np.array(2.5, "float32")
    arrays["empty"] = np.zeros((0, 4), "float32")
    arrays['größe/"重み".0'] = random.normal(size=(40, 90, 100)).astype("float32")
    return arrays


def echo(tag: str, root: Path) -> None:
    subprocess.run([PROGRAM, tag], env={**os.environ, "WEFT_ECHO_FOLDER": str(root)}, check=True)


def compare(path: Path, saved: Arrays, expected: Arrays) -> None:
    assert sorted(saved) == sorted(expected), f"{path.name} holds {list(saved)}"
    for name, x in expected.items():
        y = saved[name]
        assert (y.dtype, y.shape) == (x.dtype, x.shape), f"{path.name}: {name} is {y!r}"
        assert y.tobytes() == x.tobytes(), f"{path.name}: {name} is {y!r} and not {x!r}"


def check_npz(root: Path) -> None:
    # The members are .npy files, and tests/io checks those for every type.
    kept = ("bool", "int64", "float16", "float32")
    arrays = {name: x for name, x in samples().items() if x.dtype.name in kept}
    np.savez(root / "in/stored.npz", **arrays)
    np.savez_compressed(root / "in/deflated.npz", **arrays)
    turned: Arrays = {k: x.astype(x.dtype.newbyteorder(), order="F") for k, x in arrays.items()}
    np.savez(root / "in/big-endian-fortran.npz", **turned)
    # With a limit this low, sizes, offsets and the closing record all take their zip64 form.
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 64):
        np.savez(root / "in/zip64.npz", **arrays)
        np.savez_compressed(root / "in/zip64-deflated.npz", **arrays)
    assert b"PK\x06\x06" in (root / "in/zip64.npz").read_bytes()[-200:]
    np.savez(root / "in/nothing.npz")

    echo("[echo-npz]", root)
    for given in (root / "in").iterdir():
        for suffix, method in (("", zipfile.ZIP_STORED), (".deflated", zipfile.ZIP_DEFLATED)):
            path = root / "out" / (given.name + suffix)
            with np.load(path) as saved:
                compare(path, dict(saved), {} if given.stem == "nothing" else arrays)
                assert all(member.compress_type == method for member in saved.zip.infolist())


def check_safetensors(root: Path) -> None:
    from safetensors import safe_open
    from safetensors.numpy import load_file, save_file

    arrays = samples()
    notes = {"format": "np", "note": 'é "quoted"\n'}
    names = list(arrays)
    shards = {"first.safetensors": names[::2], "second.safetensors": names[1::2]}
    files: dict[str, tuple[Arrays, dict[str, str] | None]] = {
        "plain.safetensors": (arrays, None),
        "empty-metadata.safetensors": (arrays, {}),
        "nothing.safetensors": ({}, None),
        **{shard: ({name: arrays[name] for name in held}, notes) for shard, held in shards.items()},
    }
    for file, (tensors, metadata) in files.items():
        save_file(tensors, root / "in" / file, metadata)
    weight_map = {name: shard for shard, held in shards.items() for name in held}
    (root / "in/model.index.json").write_text(json.dumps({"weight_map": weight_map}, indent=2))
    files["model.index.json"] = (arrays, notes)

    echo("[echo-safetensors]", root)
    for file, (tensors, metadata) in files.items():
        path = root / "out" / file
        compare(path, load_file(path), tensors)
        opener: Any = safe_open
        with opener(path, "np") as saved:
            assert (saved.metadata() or {}) == (metadata or {}), f"{file}: {saved.metadata()}"


def main() -> int:
    tags = ""
    if PROGRAM.exists():
        listing = [str(PROGRAM), "--list-tags", "[.]"]
        tags = subprocess.run(listing, capture_output=True, text=True, check=False).stdout
    status = 0
    for name, package, check in (
        ("npz", "numpy", check_npz),
        ("safetensors", "safetensors", check_safetensors),
    ):
        if f"echo-{name}" not in tags or find_spec(package) is None:
            print(f"{name}: skipped, for want of weft::{name} or the Python package {package}")
            status = 77
            continue
        with tempfile.TemporaryDirectory() as root:
            for side in ("in", "out"):
                Path(root, side).mkdir()
            check(Path(root))
        print(f"{name}: agrees")
    return status


if __name__ == "__main__":
    sys.exit(main())
