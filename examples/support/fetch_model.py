"""Downloads files of a Hugging Face model, and prints the local folder that holds them.

    fetch_model.py timm/resnet18.a1_in1k config.json model.safetensors

Files that are already in the client's cache are not downloaded again.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description="Downloads a model, and prints its folder.")
    parser.add_argument("repo", help="such as timm/resnet18.a1_in1k")
    parser.add_argument("files", nargs="+", metavar="file", help="such as config.json")
    arguments = parser.parse_args()
    repo: str = arguments.repo

    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        sys.exit(f"fetch_model: downloading {repo} needs `pip install huggingface_hub`")

    for file in arguments.files:
        try:
            path = Path(hf_hub_download(repo, file, token=False))
        except Exception as error:  # noqa: BLE001 (the types differ between the client's versions)
            sys.exit(
                f"fetch_model: cannot download {file} of {repo}: {type(error).__name__}: {error}\n"
                "Check the name and the connection, or give a folder that holds the model's files."
            )
    print(path.parents[len(Path(file).parts) - 1])


if __name__ == "__main__":
    main()
