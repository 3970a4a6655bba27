"""Runs llama.cpp's own benchmark on a Hugging Face model's weights."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import gguf
from safetensors.torch import load_file


def write_gguf(folder: Path, kind: str, path: Path) -> None:
    """For timing only: it has no vocabulary, and its rotary pairs are not reordered."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(folder / "model.safetensors").items():
        stored = gguf.GGMLQuantizationType[kind if weights.ndim == 2 else "F32"]
        values = gguf.quantize(weights.float().numpy(), stored)
        writer.add_tensor(str(names.get_name(name, (".weight",))), values, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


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
