"""Times the example models in turn with llama.cpp, ONNX Runtime, ncnn and PyTorch."""

from __future__ import annotations

import argparse
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp
import ncnn_peer
import numpy as np
import onnxruntime
import timm
import torch
import transformers
from huggingface_hub import snapshot_download
from torch.fx.experimental import optimization

PROMPT, TOKENS, SENTENCE = 256, 128, 128

# Runs once or more, and gives the least seconds of each phase.
Turn = Callable[[], list[float]]


def folder_of(repo: str) -> Path:
    return Path(
        snapshot_download(
            repo,
            allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"],
            token=False,
        )
    )


def for_a_while(turn: Turn) -> Turn:
    def repeated() -> list[float]:
        end = time.perf_counter() + 0.3
        best = turn()
        while time.perf_counter() < end:
            best = list(map(min, best, turn()))
        return best

    return repeated


def timed(work: Callable[[], Any]) -> Turn:
    def turn() -> list[float]:
        start = time.perf_counter()
        work()
        return [time.perf_counter() - start]

    return for_a_while(turn)


@contextmanager
def weft(threads: int, *command: Any) -> Iterator[Turn]:
    with subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "WEFT_NUM_THREADS": str(threads)},
    ) as process:

        def turn() -> list[float]:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return [float(word) for word in process.stdout.readline().split()]

        if not turn():
            raise RuntimeError(f"{command[0]} failed")
        yield for_a_while(turn)


def race(names: list[str], threads: int, turns: dict[str, Turn], rounds: int) -> None:
    """Prints a line for each phase. weft is the first."""
    best = {who: [math.inf] * len(names) for who in turns}
    for _ in range(rounds):
        for who, turn in turns.items():
            time.sleep(0.3)  # until the threads of the one before have stopped spinning
            best[who] = list(map(min, best[who], turn()))
    ours = best.pop("weft")
    for phase, name in enumerate(names):
        cells = [name, str(threads), f"{1e3 * ours[phase]:.1f}", "missing", ""]
        if best:
            peers = sorted((seconds[phase], who) for who, seconds in best.items())
            cells[3] = ", ".join(f"{who} {1e3 * seconds:.1f}" for seconds, who in peers)
            cells[4] = f"{peers[0][0] / ours[phase]:.2f}"
        print(f"| {' | '.join(cells)} |", flush=True)


def race_chat(arguments: argparse.Namespace, scratch: Path, bits: int) -> None:
    folder = folder_of("HuggingFaceTB/SmolLM2-135M-Instruct")
    prompt = scratch / "prompt.npy"
    np.save(prompt, np.random.default_rng(1).integers(0, 49152, PROMPT, np.int32))
    kinds = ["F16", "BF16"] if bits == 16 else [f"Q{bits}_0"]
    files = {kind: scratch / f"{kind}.gguf" for kind in kinds if arguments.llama}
    for kind, path in files.items():
        llama_cpp.write_gguf(folder, kind, path)
    names = [
        f"SmolLM2, {bits} bits, {what}" for what in (f"prompt of {PROMPT}", f"{TOKENS} tokens")
    ]
    for threads in arguments.threads:
        with weft(threads, arguments.program, f"llama{bits}", folder, prompt, TOKENS) as ours:
            turns = {"weft": ours}
            for kind, path in files.items():
                peer = partial(llama_cpp.phases, arguments.llama, path, threads, PROMPT, TOKENS)
                turns[f"llama.cpp {kind}"] = peer
            race(names, threads, turns, arguments.rounds)


class Embedder(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(folder)

    def forward(self, tokens: Any) -> Any:
        return torch.nn.functional.normalize(self.encoder(tokens).last_hidden_state.mean(1))


def race_forward(arguments: argparse.Namespace, scratch: Path, kind: str, batch: int) -> None:
    model: Any
    if kind == "resnet":
        name, folder = "ResNet-18", folder_of("timm/resnet18.a1_in1k")
        model = timm.create_model("resnet18", checkpoint_path=folder / "model.safetensors").eval()
        given = torch.randn(batch, 3, 224, 224)
    else:
        name, folder = "MiniLM", folder_of("sentence-transformers/all-MiniLM-L6-v2")
        model = Embedder(folder).eval()
        given = torch.randint(1000, 30000, (batch, SENTENCE), dtype=torch.int32)
    expected = model(given).numpy()
    graph, inputs, outputs = scratch / "model.onnx", scratch / "in.npy", scratch / "out.npy"
    np.save(inputs, given.numpy())
    torch.onnx.export(model, (given,), graph, input_names=["x"], verbose=False)
    feed = {"x": given.numpy()}
    if kind == "resnet":
        ncnn_peer.convert(model, given[:1], scratch)
        given = given.contiguous(memory_format=torch.channels_last)
        model = optimization.fuse(model).to(memory_format=torch.channels_last)

    for threads in arguments.threads:
        torch.set_num_threads(threads)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(graph, options)
        with weft(threads, arguments.program, kind, folder, inputs, outputs) as ours:
            for found in (np.load(outputs), session.run(None, feed)[0]):
                np.testing.assert_allclose(found, expected, atol=1e-3)
            turns = {
                "weft": ours,
                "ONNX Runtime": timed(partial(session.run, None, feed)),
                "PyTorch": timed(partial(model, given)),
            }
            if kind == "resnet":
                on_ncnn = partial(ncnn_peer.run, ncnn_peer.load(scratch, threads), feed["x"])
                np.testing.assert_allclose(on_ncnn(), expected, atol=1e-3)
                turns["ncnn"] = timed(on_ncnn)
            race([f"{name}, batch {batch}"], threads, turns, arguments.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench models", description=__doc__)
    parser.add_argument("--program", required=True, help="the path of time_model")
    parser.add_argument("filter", nargs="?", default="", help="such as 'chat8|resnet'")
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, os.cpu_count() or 1}))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--llama",
        nargs="+",
        default=["llama-bench"] if shutil.which("llama-bench") else [],
        help="builds of llama-bench: all read the prompt, and the first also generates",
    )
    arguments = parser.parse_args()
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}\n")
    print("| model | threads | weft, ms | peers, ms | ratio |\n|---|--:|--:|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for bits in (16, 8, 4):
            if re.search(arguments.filter, f"chat{bits}"):
                race_chat(arguments, Path(scratch), bits)
        for kind in ("resnet", "bert"):
            for batch in (1, 16):
                if re.search(arguments.filter, f"{kind}{batch}"):
                    race_forward(arguments, Path(scratch), kind, batch)


if __name__ == "__main__":
    main()
