"""Runs clang-tidy on every compiled source, skipping those that passed before with the same contents."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From version 22 the checks skip system headers, which took most of their time. The vector code is the same
# text for every target, so checking one is enough.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC", "--extra-arg=-w"]
# Parsing headers takes most of the time, so a long list of sources is checked several to a translation unit.
# A short list is checked one by one, which also finds missing includes and unused using-declarations.
LONG_LIST = 100
BATCH_SIZE = 10


@dataclass(frozen=True)
class Source:
    path: str
    flags: tuple[str, ...]
    stamp: Path  # exists once these contents have passed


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


def sources_of(build: Path, stamps: Path) -> list[Source]:
    inputs = inputs_by_object(build)
    settings = [*TIDY, output_of([TIDY[0], "--version"]), digest(ROOT / ".clang-tidy")]
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path, command = Path(entry["file"]), entry["command"]
        # clang-tidy cannot read nvcc's command lines.
        if not path.is_relative_to(ROOT) or path.is_relative_to(build) or path.suffix not in (".c", ".cpp"):
            continue
        words = shlex.split(command)
        contents = sorted(digest(path) for path in inputs[words[words.index("-o") + 1]])
        key = "\n".join([*settings, command.replace(str(ROOT), ""), *contents])
        stamp = stamps / hashlib.sha256(key.encode()).hexdigest()
        sources.append(Source(str(path), tuple(flags_for_clang(command)), stamp))
    return sources


def batches_of(sources: list[Source]) -> list[list[Source]]:
    size = BATCH_SIZE if len(sources) > LONG_LIST else 1
    by_flags = defaultdict(list)
    for source in sources:
        by_flags[source.flags].append(source)
    return [alike[i : i + size] for alike in by_flags.values() for i in range(0, len(alike), size)]


def run_tidy(batch: list[Source]) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=Path(batch[0].path).suffix) as unit:
        unit.writelines(f'#include "{source.path}"  // NOLINT\n' for source in batch)
        unit.flush()
        path = unit.name if len(batch) > 1 else batch[0].path
        command = [*TIDY, f"--config-file={ROOT / '.clang-tidy'}", path, "--", *batch[0].flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def count_failures(batch: list[Source]) -> int:
    result = run_tidy(batch)
    if result.returncode == 0:
        for source in batch:
            source.stamp.touch()
        return 0
    if len(batch) == 1:
        print(result.stdout + result.stderr, flush=True)
        return 1
    # The sources' private names may clash, so only a source that fails alone has a finding.
    named = set(re.findall(r"^(.+):\d+:\d+: error:", result.stdout, re.MULTILINE))
    suspects = [source for source in batch if source.path in named] or batch
    rest = [source for source in batch if source not in suspects]
    return sum(count_failures([source]) for source in suspects) + (count_failures(rest) if rest else 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    sources = sources_of(options.build, options.cache)
    batches = batches_of([source for source in sources if not source.stamp.exists()])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = sum(pool.map(count_failures, batches))
    print(f"clang-tidy: {len(sources)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
