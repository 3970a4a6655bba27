"""Downloads files of a Hugging Face model, and prints the local folder that holds them.

    fetch_model.py timm/resnet18.a1_in1k config.json '*.safetensors'

Files that are already in the client's cache are not downloaded again.
"""

from __future__ import annotations

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description="Downloads a model, and prints its folder.")
    parser.add_argument("repo", help="such as timm/resnet18.a1_in1k")
    parser.add_argument("patterns", nargs="+", metavar="pattern", help="such as '*.safetensors'")
    arguments = parser.parse_args()
    repo: str = arguments.repo

    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        sys.exit(f"fetch_model: downloading {repo} needs `pip install huggingface_hub`")

    try:
        folder = Path(snapshot_download(repo, allow_patterns=arguments.patterns, token=False))
    except Exception as error:  # noqa: BLE001 (the types differ between the client's versions)
        sys.exit(
            f"fetch_model: cannot download {repo}: {type(error).__name__}: {error}\n"
            "Check the name and the connection, or give a folder that holds the model's files."
        )

    # The client is silent about a pattern that matches nothing.
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    for pattern in arguments.patterns:
        if not any(fnmatch(file, pattern) for file in files):
            sys.exit(f"fetch_model: no file of {repo} that could be fetched matches '{pattern}'")
    print(folder)


if __name__ == "__main__":
    main()
