"""Runs a PyTorch image model on ncnn, in float."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import Any

import ncnn
import numpy as np
import torch


def convert(model: Any, image: Any, folder: Path) -> None:
    torch.onnx.export(model, (image,), folder / "one.onnx", external_data=False, verbose=False)
    command = [str(Path(sys.executable).with_name("pnnx")), "one.onnx", "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def load(folder: Path, threads: int) -> Any:
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_vulkan_compute = net.opt.use_bf16_storage = net.opt.use_fp16_storage = False
    net.load_param(str(folder / "one.ncnn.param"))
    net.load_model(str(folder / "one.ncnn.bin"))
    return net


def run(net: Any, images: Any) -> Any:
    """ncnn takes one image at a time."""
    results = []
    for image in images:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image))
            results.append(np.array(extractor.extract("out0")[1]))
    return np.stack(results)
