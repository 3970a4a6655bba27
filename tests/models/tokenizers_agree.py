"""The examples' tokeniser gives the ids that Hugging Face's gives: `tokenizers_agree.py DRIVER`.

DRIVER is built from tokenize.cpp. The two models' tokenizer.json files are downloaded. The
tokenisers of GGUF files are compared too: SmolLM2's vocabulary under its own rule and Llama 3's, and
one that SentencePiece learns from the project's docs.

The two sides take character classes from different versions of Unicode, so a character that was
added or reclassified between those versions can be split differently. The sweep and the random
texts draw on emoji, and on the characters whose class has not changed since Unicode 3.2.
"""

from __future__ import annotations

import copy
import io
import json
import random
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import gguf
import sentencepiece
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

ROOT = Path(__file__).parents[2]
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

WRITTEN = [
    "",
    " ",
    "What is the capital of France?",
    "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n Hi <|im_end|><|im_start",
    "[CLS] a[MASK]b [mask] [SEP][SEP] [UNK",
    "I'm sure they'll say it's Bob's, but WE'RE not 'done' ''s \u2019s.",
    "In 2024, 3.14159 + 1,000,000 = x\u00b2 \u00bd \u2167 \u0663\u0664 a1b22  3",
    "def f(x):\n\tif x  >= 1:\r\n        return {'a': [x]}  \n\n\n",
    "Ça coûte 5€, naïve Ærøskøbing, Straße, e\u0301\u0323 \u0130stanbul \u01c5 \ufb01n",
    "ΟΔΥΣΣΕΥΣ και Ёжик в тумане",
    "東京タワーは333メートルです。한국어 조사 \U00020000\U0002b81d\U0002b820\U0002b920",
    "مَرْحَبًا بالعالم، שָׁלוֹם, नमस्ते दुनिया, สวัสดีครับ",
    "👩\u200d👩\u200d👧 🇫🇷 👍🏽 ❤\ufe0f 1\ufe0f\u20e3",
    "a\x00b\x04c\x0bd\x1ce\x7ff\x85g\u00a0h\u00adi\u200bj\u2028k\u3000l\ufeffm\ufffdn\ue000",
    "a\U0001d16d\U0001d165\u0301",
    *("a" * length for length in (99, 100, 101, 20_000)),
    "é" * 100,
    " " * 5_000 + "x",
]


def stable_characters() -> list[str]:
    old = unicodedata.ucd_3_2_0
    everything = map(chr, range(0x30000))
    stable = [
        c for c in everything if old.category(c) == unicodedata.category(c) not in ("Cn", "Cs")
    ]
    return stable + [chr(code) for code in range(0x1F300, 0x1F650)]


def random_texts(characters: list[str], count: int) -> list[str]:
    by_class: dict[str, list[str]] = {}
    for c in characters:
        by_class.setdefault(unicodedata.category(c), []).append(c)
    fragments = ["'s", "'t", "'re", "'ll", "'", "the", "ing", "un", "HELLO", "12", "."]
    fragments += ["##", "<|im_end|>", "<|", "[SEP]", "["]
    common = [fragments, list("   \n\t\r"), [chr(code) for code in range(32, 127)]]
    pools = [*by_class.values(), *common * 10]
    draw = random.Random(1)
    return [
        "".join(draw.choice(draw.choice(pools)) for _ in range(draw.randrange(1, 40)))
        for _ in range(count)
    ]


def write_gguf(path: Path, metadata: dict[str, Any]) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    for key, value in metadata.items():
        writer.add_key_value(f"tokenizer.ggml.{key}", value, gguf.GGUFValueType.get_type(value))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def run_driver(description: Any, texts: list[bytes]) -> subprocess.CompletedProcess[str]:
    """`description` is the text of a tokenizer.json, or the metadata of a GGUF file."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(description, str):
            path = Path(folder, "tokenizer.json")
            path.write_text(description, encoding="utf-8")
        else:
            path = Path(folder, "model.gguf")
            write_gguf(path, description)
        lines = "".join(text.hex() + "\n" for text in texts)
        command = [sys.argv[1], str(path)]
        return subprocess.run(command, input=lines, capture_output=True, text=True, check=False)


def encode(description: Any, texts: list[bytes]) -> list[tuple[list[int], bytes]]:
    """The ids of each text, and those ids decoded."""
    done = run_driver(description if "tokens" in description else json.dumps(description), texts)
    assert done.returncode == 0, done.stderr
    halves = [line.split(":") for line in done.stdout.splitlines()]
    assert len(halves) == len(texts)
    return [([int(id_) for id_ in ids.split()], bytes.fromhex(data)) for ids, data in halves]


def disagreements(name: str, description: Any, texts: list[str], in_gguf: Any = None) -> int:
    peer: Any = Tokenizer.from_str(json.dumps({**description, "padding": None, "truncation": None}))
    if hasattr(peer, "compile"):  # From version 1 on, this object only holds the settings.
        peer = peer.compile()
    spellings = {id_: token for token, id_ in description["model"]["vocab"].items()}
    failed = 0
    for text, (ids, decoded) in zip(
        texts, encode(in_gguf or description, [text.encode() for text in texts])
    ):
        expected = list(peer.encode(text).ids)
        if description["model"]["type"] == "BPE":
            expected_text = peer.decode(expected, skip_special_tokens=False)
        else:
            expected_text = "".join(spellings[id_] for id_ in expected)
        if (ids, decoded.decode(errors="replace")) != (expected, expected_text):
            failed += 1
            if failed <= 5:
                print(f"{name}: {text[:200]!a} gave\n{ids[:100]} and not\n{expected[:100]}")
    print(f"{name}: {len(texts)} texts, {failed} disagreements")
    return failed


def changed(description: Any, path: list[str | int], value: Any) -> Any:
    result = part = copy.deepcopy(description)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return result


def gguf_pair_disagreements(pairs: Any, texts: list[str]) -> int:
    ids = pairs["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    added = {token["content"] for token in pairs["added_tokens"]}
    metadata = {
        "model": "gpt2",
        "tokens": tokens,
        "token_type": [3 if token in added else 1 for token in tokens],
        "merges": pairs["model"]["merges"],
        "add_bos_token": False,
    }
    # With few merges, many tokens can only be found whole.
    merges = pairs["model"]["merges"][:5000]
    split = {
        "type": "Split",
        "pattern": {"Regex": LLAMA3_WORDS},
        "behavior": "Isolated",
        "invert": False,
    }
    spell = {**pairs["pre_tokenizer"]["pretokenizers"][1], "use_regex": False}
    llama3 = changed(pairs, ["pre_tokenizer", "pretokenizers"], [split, spell])
    llama3["model"] |= {"merges": merges, "ignore_merges": True}
    return disagreements(
        "GGUF, SmolLM2", pairs, texts, {**metadata, "pre": "smollm"}
    ) + disagreements(
        "GGUF, Llama 3", llama3, texts, {**metadata, "pre": "llama-bpe", "merges": merges}
    )


def sentencepiece_disagreements(texts: list[str]) -> int:
    """With Llama 2's settings."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=sorted(map(str, ROOT.glob("docs/*.md"))),
        model_writer=model,
        model_type="bpe",
        vocab_size=3000,
        byte_fallback=True,
        split_digits=True,
        allow_whitespace_only_pieces=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    peer = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    ids = range(peer.vocab_size())
    metadata = {
        "model": "llama",
        "tokens": [peer.id_to_piece(i) for i in ids],
        "scores": [peer.get_score(i) for i in ids],
        "token_type": [3 if i < 3 else 6 if peer.is_byte(i) else 1 for i in ids],
        "bos_token_id": 1,
    }
    found = encode(metadata, [text.encode() for text in texts])
    failed = sum(
        (ids, decoded.decode())
        != ([1, *peer.encode(text)], "<s>" + (text and " " + text.replace("\u2581", " ")))
        for text, (ids, decoded) in zip(texts, found)
    )
    print(f"GGUF, SentencePiece: {len(texts)} texts, {failed} disagreements")
    return failed


def check_invalid_utf8(pairs: Any, pieces: Any) -> None:
    broken = [b"caf\xc3", b"\x80\x80 a", b"a\xed\xa0\x80b", b"1\xe2\x82 2", b"\xf0\x9f\x98"]
    assert [decoded for _, decoded in encode(pairs, broken)] == broken
    draw = random.Random(2)
    noise = broken + [draw.randbytes(draw.randrange(30)) for _ in range(2_000)]
    encode(pairs, noise)
    cleaned = [text.decode(errors="ignore").encode() for text in noise]
    assert encode(pieces, noise) == encode(pieces, cleaned)


def check_refusals(pairs: Any, pieces: Any) -> None:
    cases = [
        (changed(pairs, ["model", "type"], "Unigram"), "Unigram"),
        (changed(pairs, ["model", "byte_fallback"], True), "byte_fallback"),
        (changed(pairs, ["model", "merges", 0], "no such-token"), "such-token"),
        (changed(pairs, ["normalizer"], {"type": "NFC"}), "NFC"),
        (changed(pairs, ["pre_tokenizer", "pretokenizers", 0, "type"], "Split"), "Split"),
        (changed(pieces, ["added_tokens", 0, "lstrip"], True), "lstrip"),
        (changed(pieces, ["post_processor", "type"], "RobertaProcessing"), "RobertaProcessing"),
        ({"hidden_size": 576}, "describes no tokenizer"),
    ]
    for text, cause in [*((json.dumps(d), cause) for d, cause in cases), ("<html>", "parse error")]:
        done = run_driver(text, [])
        assert done.returncode == 1, cause
        assert "tokenizer.json" in done.stderr and cause in done.stderr, done.stderr


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pairs, pieces = (
        json.loads(Path(hf_hub_download(repo, "tokenizer.json", token=False)).read_bytes())
        for repo in (SMOLLM, MINILM)
    )
    characters = stable_characters()
    varied = WRITTEN + random_texts(characters, 5_000)
    probes = [f"a{c}'s  {c}" for c in characters]
    sweep = [" ".join(probes[first : first + 20]) for first in range(0, len(probes), 20)]

    only_bytes = changed(pairs, ["pre_tokenizer"], pairs["pre_tokenizer"]["pretokenizers"][1])
    only_bytes["model"]["merges"] = [merge.split(" ") for merge in pairs["model"]["merges"]]
    accented = changed(pieces, ["normalizer", "strip_accents"], False)
    failed = (
        disagreements(SMOLLM, pairs, varied + sweep)
        + disagreements(MINILM, pieces, varied + sweep)
        + disagreements("BPE without Digits", only_bytes, varied)
        + disagreements("cased", changed(pieces, ["normalizer", "lowercase"], False), varied)
        + disagreements("with accents", accented, varied)
        + gguf_pair_disagreements(pairs, varied)
        + sentencepiece_disagreements(
            varied + (ROOT / "README.md").read_text(encoding="utf-8").split("\n\n")
        )
    )
    check_invalid_utf8(pairs, pieces)
    check_refusals(pairs, pieces)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
