"""Runs clang-tidy on every compiled source, skipping those that passed before with the same contents."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From version 22 the checks skip system headers, which took most of their time. The vector code is the same
# text for every target, so checking one is enough.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC", "--extra-arg=-w"]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def inputs_by_object(build: Path) -> dict[str, list[Path]]:
    """The source and headers that the last build read for each object file."""
    inputs = {}
    for block in output_of(["ninja", "-C", str(build), "-t", "deps"]).strip().split("\n\n"):
        heading, *paths = block.splitlines()
        inputs[heading.partition(": ")[0]] = [build / path.strip() for path in paths]
    return inputs


def flags_for_clang(command: str) -> list[str]:
    """Leaves out the precompiled header, so that a source which lacks an include of its own is found."""
    return shlex.split(re.sub(r" -fpch-preprocess| -include \S+| -o \S+| -c \S+", "", command))[1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    inputs = inputs_by_object(options.build)
    settings = [*TIDY, output_of([TIDY[0], "--version"]), digest(ROOT / ".clang-tidy")]

    def passes(entry: dict[str, str]) -> bool:
        words = shlex.split(entry["command"])
        contents = sorted(digest(path) for path in inputs[words[words.index("-o") + 1]])
        key = "\n".join([*settings, entry["command"].replace(str(ROOT), ""), *contents])
        stamp = options.cache / hashlib.sha256(key.encode()).hexdigest()
        if stamp.exists():
            return True
        command = [*TIDY, entry["file"], "--", *flags_for_clang(entry["command"])]
        result = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout + result.stderr, flush=True)
        return result.returncode == 0

    entries = json.loads((options.build / "compile_commands.json").read_text())
    # clang-tidy cannot read nvcc's command lines.
    in_tree = [entry for entry in entries if Path(entry["file"]).is_relative_to(ROOT)]
    written_by_hand = [entry for entry in in_tree if not Path(entry["file"]).is_relative_to(options.build)]
    ours = [entry for entry in written_by_hand if entry["file"].endswith((".c", ".cpp"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, ours)).count(False)
    print(f"clang-tidy: {len(ours)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
