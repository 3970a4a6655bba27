"""The examples read and resize pictures as Pillow does: `images_agree.py DRIVER`.

DRIVER is built from read_image.cpp. The pictures are made here, and nothing is downloaded.
"""

from __future__ import annotations

import io
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

GREY_LEVELS = 1

# The first row and column, and the steps between them, of an interlaced PNG's passes.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]


def picture(height: int, width: int, channels: int = 3) -> Any:
    """Noise, with blocks of black and white whose edges make the cubic overshoot."""
    values = np.random.default_rng([height, width]).integers(0, 256, (height, width, channels))
    y, x = np.indices((height, width))
    block = (y // 9 + x // 13) % 3
    values[block == 0] = 0
    values[block == 1] = 255
    return values.astype("uint8")


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def raw_png(values: Any, interlaced: bool, claimed_side: int = 0) -> bytes:
    """Pillow writes neither interlaced files nor 16-bit colour."""
    height, width, channels = values.shape
    size = (claimed_side or width, claimed_side or height)
    colour = {1: 0, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBBBBB", *size, 8 * values.itemsize, colour, 0, 0, interlaced)
    passes = [values[y::dy, x::dx] for y, x, dy, dx in ADAM7] if interlaced else [values]
    rows = b"".join(b"\0" + row.tobytes() for rows in passes for row in rows)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(kind, data) for kind, data in chunks)


def sixteen_bits(channels: int) -> Any:
    return np.random.default_rng(channels).integers(0, 65536, (21, 30, channels)).astype(">u2")


def files() -> Iterator[tuple[str, bytes]]:
    rgb = Image.fromarray(picture(37, 53))
    rgba = Image.fromarray(picture(37, 53, 4))
    for subsampling in (0, 1, 2):
        yield f"subsampling-{subsampling}.jpg", saved(rgb, "JPEG", subsampling=subsampling)
    yield "progressive.jpg", saved(rgb, "JPEG", progressive=True)
    yield "grey.jpg", saved(rgb.convert("L"), "JPEG")
    yield "cmyk.jpg", saved(Image.frombytes("CMYK", rgba.size, rgba.tobytes()), "JPEG")
    yield "a-jpeg.png", saved(rgb, "JPEG")
    for mode in ("1", "L", "LA", "RGB", "RGBA"):
        yield f"mode-{mode}.png", saved(rgba.convert(mode), "PNG")
    for colours in (2, 4, 16, 256):
        yield f"palette-{colours}.png", saved(rgb.quantize(colours), "PNG", transparency=1)
    yield "interlaced.png", raw_png(picture(37, 53), True)
    for channels in (3, 4):
        yield f"16-bit-{channels}.png", raw_png(sixteen_bits(channels), False)
    for orientation in range(10):
        for order, mark in (("<", b"II"), (">", b"MM")):
            tags = struct.pack(order + "HHIH2x" * 2, 0x100, 3, 1, 53, 0x112, 3, 1, orientation)
            exif = b"Exif\0\0" + mark + struct.pack(order + "HIH", 42, 8, 2) + tags + bytes(4)
            for kind in ("JPEG", "PNG"):
                yield f"exif-{orientation}-{mark.decode()}.{kind}", saved(rgb, kind, exif=exif)


def eval_transform(image: Image.Image, side: int, crop: int) -> Image.Image:
    """torchvision's Resize(side) and CenterCrop(crop), which timm evaluates with."""
    width, height = (int(side * length / min(image.size)) for length in image.size)
    left, top = (round((length - crop) / 2) for length in (width, height))
    resized = image.resize((width, height), Image.Resampling.BICUBIC)
    return resized.crop((left, top, left + crop, top + crop))


def run_driver(path: Path, data: bytes, *sizes: int) -> subprocess.CompletedProcess[str]:
    path.write_bytes(data)
    command = [sys.argv[1], str(path), f"{path}.npy", *map(str, sizes)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def difference(path: Path, data: bytes, expected: Any, *sizes: int) -> int:
    done = run_driver(path, data, *sizes)
    assert done.returncode == 0, done.stderr
    values, wanted = np.load(f"{path}.npy"), np.asarray(expected)
    assert values.shape == wanted.shape, f"{path.name}: {values.shape} and not {wanted.shape}"
    largest = int(np.abs(values.astype(int) - wanted).max())
    assert largest <= GREY_LEVELS, f"{path.name}: {largest} grey levels apart"
    return largest


def check_refusals(folder: Path) -> None:
    rgb = Image.fromarray(picture(37, 53))
    jpeg, png = saved(rgb, "JPEG"), saved(rgb, "PNG")
    cases = [
        (b"", "not a JPEG or PNG"),
        (saved(rgb, "GIF"), "not a JPEG or PNG"),
        (jpeg[:100], "end of"),
        (jpeg[:-200], "end of"),
        (png[:20], "cut off"),
        (png[:-200], "cut off"),
        (png[:16] + b"\1" + png[17:], "CRC"),
        (raw_png(picture(8, 8), False, claimed_side=900_000), "too many"),
    ]
    for data, cause in cases:
        done = run_driver(folder / "bad.jpg", data)
        assert done.returncode == 1, cause
        assert "bad.jpg" in done.stderr and cause in done.stderr, done.stderr
    assert "cannot crop" in run_driver(folder / "good.png", png, 10, 11).stderr


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    differences = []
    with tempfile.TemporaryDirectory() as root:
        for name, data in files():
            upright: Any = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
            differences.append(difference(Path(root, name), data, upright.convert("RGB")))

        # Pillow's conversion to RGB clips 16-bit grey at 255, so its samples are scaled here.
        data = raw_png(sixteen_bits(1), False)
        grey = np.asarray(Image.open(io.BytesIO(data))) >> 8
        differences.append(difference(Path(root, "grey.png"), data, np.dstack([grey] * 3)))

        shapes = [(375, 500), (500, 333), (235, 235), (235, 237), (1201, 903), (40, 31), (1, 1)]
        for height, width in [*shapes, (2, 90), (301, 236)]:
            image = Image.fromarray(picture(height, width))
            data = saved(image, "PNG", compress_level=0)
            for sizes in ((235, 224), (288, 288), (9, 4)):
                path = Path(root, f"{height}-by-{width}-to-{sizes[0]}.png")
                differences.append(difference(path, data, eval_transform(image, *sizes), *sizes))
        check_refusals(Path(root))
    print(f"{len(differences)} pictures, at most {max(differences)} grey levels from Pillow's")


if __name__ == "__main__":
    main()
