"""Runs llama.cpp's own benchmark on a Hugging Face model's weights."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

TO_GGUF = Path(__file__).parents[2] / "tools" / "to_gguf.py"


def write_gguf(folder: Path, kind: str, path: Path) -> None:
    subprocess.run([sys.executable, TO_GGUF, folder, kind, path], check=True)


def phases(programs: list[str], model: Path, threads: int, prompt: int, tokens: int) -> list[float]:
    """The seconds for a prompt and for the tokens after it, each with the better attention."""

    def best(program: str, *options: str) -> float:
        command = [
            program,
            "-m",
            str(model),
            "-t",
            str(threads),
            "-fa",
            "0,1",
            "-r",
            "1",
            "-o",
            "json",
        ]
        printed = subprocess.run([*command, *options], check=True, capture_output=True).stdout
        return float(min(min(run["samples_ns"]) for run in json.loads(printed)) / 1e9)

    return [
        min(best(program, "-p", str(prompt), "-n", "0") for program in programs),
        best(programs[0], "-p", "0", "-n", str(tokens), "-d", str(prompt)),
    ]
