"""Compares the three example models with PyTorch. Its argument is the path of run_model."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import timm
    import torch
    import transformers
    from huggingface_hub import snapshot_download
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

TOLERANCE = 1e-3
Tokenizer: Any = transformers.PreTrainedTokenizerFast  # its constructor has no annotations
TO_GGUF = Path(__file__).parents[2] / "tools" / "to_gguf.py"
QUANTIZE = os.environ.get("WEFT_LLAMA_QUANTIZE") or shutil.which("llama-quantize")

PROSE = """The ferry left the island at six, before the fog had lifted from the harbour. Most of the
passengers were asleep, or pretending to be, but an old woman near the window was counting the buoys
as they passed. She had made the crossing every week for forty years, first to sell eggs and later to
visit her sister, and she knew that there should be eleven. This morning there were ten. She told the
steward, who told the captain, who slowed the engines and went out on deck to look for himself.

A lighthouse works because its beam is concentrated. A bare flame sends light in every direction, so
that very little of it reaches any one ship. A lens gathers that light into a narrow band along the
horizon, and turning the lens makes the band sweep past each observer at regular intervals. Sailors
can tell one lighthouse from another by counting the seconds between the flashes, which are printed on
their charts. Today most lights are electric and need no keeper, but the principle has not changed
since 1823."""


def folder_of(repo: str) -> str:
    return str(
        snapshot_download(
            repo,
            allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"],
            token=False,
        )
    )


def run(command: str, folder: str, values: Any) -> tuple[Any, str]:
    """The array that weft's model gives for `values`, and what it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        given, result = Path(scratch, "in.npy"), Path(scratch, "out.npy")
        np.save(given, values)
        printed = subprocess.check_output([sys.argv[1], command, folder, given, result], text=True)
        return np.load(result), printed


def report(what: str, value: float, most: float) -> bool:
    holds = bool(value <= most)
    print(f"{'ok  ' if holds else 'FAIL'} {what}: {value:.3g}, at most {most:.3g}")
    return holds


def difference(found: Any, expected: Any) -> float:
    assert found.shape == tuple(expected.shape)
    return float(np.abs(found - expected.numpy()).max())


def perplexity(logits: Any, tokens: Any) -> float:
    return float(torch.nn.functional.cross_entropy(torch.as_tensor(logits)[:-1], tokens[1:]).exp())


def check_chat() -> list[bool]:
    folder = folder_of("HuggingFaceTB/SmolLM2-135M-Instruct")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    words = Tokenizer(tokenizer_file=f"{folder}/tokenizer.json")
    tokens = torch.tensor(words.encode(PROSE))
    ids = tokens.numpy().astype(np.int32)
    logits = model(tokens[None]).logits[0]
    change = perplexity(run("llama8", folder, ids)[0], tokens) / perplexity(logits, tokens) - 1
    results = [
        report("chat, logits", difference(run("llama16", folder, ids)[0], logits), TOLERANCE),
        report("chat, change of perplexity with 8-bit weights", abs(change), 0.02),
    ]

    sequence = tokens
    for _ in range(32):
        sequence = torch.cat([sequence, model(sequence[None]).logits[0, -1:].argmax(-1)])
    config = model.config
    cached = 2 * config.num_hidden_layers * config.num_key_value_heads * config.head_dim
    activations = 4 * len(ids) * (4 * config.hidden_size + 2 * config.intermediate_size)
    for bits, weight_bytes, cache_bytes in ((16, 2, 4), (8, 34 / 32, 2), (4, 18 / 32, 2)):
        found, printed = run(f"decode{bits}", folder, ids)
        allocations, kibibytes = map(int, printed.split())
        allowed = 1.2 * weight_bytes * model.num_parameters() + activations
        allowed += cache_bytes * cached * len(sequence)
        results.append(report(f"chat, {bits} bits, allocations in decoding", allocations, 0))
        if kibibytes > 0:
            results.append(
                report(f"chat, {bits} bits, peak MB", kibibytes * 1024e-6, allowed / 1e6)
            )
        if bits == 16:
            differing = int((found != sequence[-32:].numpy()).sum())
            results.append(report("chat, greedy tokens of 32 that differ", differing, 0))
    return results


def to_4_bits(weights: Any) -> Any:
    """The values that `quantize` gives with 4 bits, by the rule in docs/networks.md."""
    groups = weights.reshape(-1, 32)
    above, below = groups.amax(1, True), -groups.amin(1, True)
    exact = torch.maximum(torch.maximum(above, below) / 8, torch.minimum(above, below) / 7.5)
    scale = ((exact.view(torch.int32) + 0xFFFF) & ~0xFFFF).view(torch.float32)
    scale = torch.where(above > below, -scale, scale)
    return ((groups / scale).nan_to_num().round().clamp(-8, 7) * scale).reshape(weights.shape)


def check_narrow_chat() -> list[bool]:
    """Against PyTorch with the same weights dequantised. Hugging Face reads the GGUF files."""
    folder = folder_of("HuggingFaceTB/SmolLM2-135M-Instruct")
    words = Tokenizer(tokenizer_file=f"{folder}/tokenizer.json")
    tokens = torch.tensor(words.encode(PROSE))
    load = partial(transformers.AutoModelForCausalLM.from_pretrained, dtype=torch.float32)

    def agrees(name: str, path: str, peer: Any) -> bool:
        found = perplexity(run("llama4", path, tokens.numpy().astype(np.int32))[0], tokens)
        change = found / perplexity(peer(tokens[None]).logits[0], tokens) - 1
        return report(f"chat, {name}, change of a perplexity of {found:.1f}", abs(change), 0.01)

    model = load(folder)
    print(f"     chat, perplexity: {perplexity(model(tokens[None]).logits[0], tokens):.1f}")
    for weights in model.parameters():
        if weights.ndim == 2:
            weights.copy_(to_4_bits(weights))
    results = [agrees("4 bits", folder, model)]
    assert QUANTIZE
    with tempfile.TemporaryDirectory() as scratch:
        whole, narrow = f"{scratch}/whole.gguf", f"{scratch}/narrow.gguf"
        subprocess.run([sys.executable, TO_GGUF, folder, "BF16", whole], check=True)
        for kind in ("F16", "Q8_0", "Q5_K_M", "Q4_K_M", "Q4_1", "Q4_0"):
            subprocess.run([QUANTIZE, whole, narrow, kind], check=True, capture_output=True)
            results.append(agrees(kind, narrow, load(scratch, gguf_file="narrow.gguf")))
    return results


def check_classify() -> list[bool]:
    folder = folder_of("timm/resnet18.a1_in1k")
    model = timm.create_model("resnet18", checkpoint_path=f"{folder}/model.safetensors").eval()
    results = []
    for shape in ((1, 3, 224, 224), (3, 3, 97, 161)):
        images = torch.randn(shape)
        found = run("resnet", folder, images.numpy())[0]
        results.append(report(f"classify {shape}", difference(found, model(images)), TOLERANCE))
    return results


def check_search() -> list[bool]:
    folder = folder_of("sentence-transformers/all-MiniLM-L6-v2")
    model = transformers.AutoModel.from_pretrained(folder).eval()
    words = Tokenizer(tokenizer_file=f"{folder}/tokenizer.json", pad_token="[PAD]")
    batch = words(["Hi", PROSE, *PROSE.split(".")], padding=True, return_tensors="pt")
    mask = batch["attention_mask"]
    states = model(batch["input_ids"], mask).last_hidden_state
    expected = torch.nn.functional.normalize((states * mask[..., None]).sum(1) / mask.sum(1, True))
    ids = torch.where(mask > 0, batch["input_ids"], -1).numpy().astype(np.int32)
    return [report("search", difference(run("bert", folder, ids)[0], expected), TOLERANCE)]


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    checks = [*check_chat(), *check_classify(), *check_search()]
    if all(checks) and not QUANTIZE:
        print("skipped: the checks of 4 bits and of GGUF files need llama-quantize")
        sys.exit(77)
    sys.exit(0 if all(checks) and all(check_narrow_chat()) else 1)
