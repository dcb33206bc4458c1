"""Compiles SOURCE_ROOT/NAME.kernel.h into OUTPUT_ROOT/NAME.launch.h and NAME.launch.cpp."""

import argparse
import functools
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

from . import host, languages
from .parse import KernelError, KernelFile, parse_file


def run(command: list[str | Path]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise KernelError(result.stdout + result.stderr)
    return result.stdout


@functools.cache
def version_of(compiler: str) -> str:
    return run([compiler, "--version"])


def compile_text(compiler: str, flags: list[str], text: Path, binary: Path) -> bytes:
    """Compiles a file, caching in $PIXMOOR_BUILD_CACHE, since ccache handles neither fatbins nor SPIR-V."""
    kept = None
    if folder := os.environ.get("PIXMOOR_BUILD_CACHE"):
        key = "\n".join([version_of(compiler), *flags, text.read_text()])
        kept = Path(folder, hashlib.sha256(key.encode()).hexdigest())
        if kept.exists():
            return kept.read_bytes()
    run([compiler, *flags, "-o", binary, text])
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_bytes(binary.read_bytes())
        partial.replace(kept)
    return binary.read_bytes()


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an unchanged file's time alone, so that what includes it is not rebuilt."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


class Compiler:
    def __init__(self, options: argparse.Namespace, source: KernelFile) -> None:
        self.options = options
        self.source = source

    def output(self, suffix: str) -> Path:
        return Path(self.options.output_root, self.options.name + suffix)

    def prelude(self, name: str) -> str:
        paths = [Path(self.options.source_root, "backends", file) for file in (name, "common_prelude.h")]
        self.source.dependencies += paths
        return "".join(path.read_text() for path in paths)

    def fatbin(self) -> bytes:
        if not self.options.nvcc:
            return b""
        text, binary = self.output(".cu"), self.output(".fatbin")
        text.write_text(languages.cuda_source(self.prelude("cuda/prelude.cuh"), self.source))
        targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in self.options.architectures]
        # PTX for the oldest supported card lets the driver compile for any card that is not listed.
        targets.append("-gencode=arch=compute_75,code=compute_75")
        unused_helper = "177"
        flags = ["-fatbin", "-std=c++17", "-Werror=all-warnings", "-diag-suppress", unused_helper]
        return compile_text(self.options.nvcc, [*flags, *targets], text, binary)

    def spirv(self, entry: languages.Entry) -> bytes:
        text, binary = self.output(".comp"), self.output(f".{entry.name}.spv")
        text.write_text(languages.glsl_source(self.prelude("vulkan/prelude.glsl"), self.source))
        flags = ["--target-env", "vulkan1.1", f"-DPIXMOOR_ENTRY={entry.number}"]
        return compile_text(self.options.glslang, flags, text, binary)

    def knows_extensions(self) -> bool:
        """Whether glslang has the extensions that the file asks for."""
        lines = re.findall(r"^#extension .*\n", self.source.helpers, re.MULTILINE)
        text = self.output(".probe.comp")
        text.write_text(f"#version 460\n{''.join(lines)}void main() {{}}\n")
        try:
            run([self.options.glslang, "--target-env", "vulkan1.1", "-o", self.output(".probe.spv"), text])
        except KernelError:
            return False
        return True

    def opencl(self) -> bytes:
        return languages.opencl_source(self.prelude("opencl/prelude.cl"), self.source).encode()

    def compile(self) -> None:
        self.output("").parent.mkdir(parents=True, exist_ok=True)
        only_cuda, only_vulkan = (self.options.name.endswith(api) for api in ("_cuda", "_vulkan"))
        has_spirv = self.knows_extensions() if only_vulkan else not only_cuda
        code = {
            "fatbin": b"" if only_vulkan else self.fatbin(),
            "opencl": b"" if only_cuda or only_vulkan else self.opencl(),
        }
        for entry in languages.entries_of(self.source):
            code[f"spirv_{entry.number}"] = self.spirv(entry) if has_spirv else b""
        header, implementation = self.output(".launch.h"), self.output(".launch.cpp")
        write_if_changed(header, host.header(self.source))
        write_if_changed(implementation, host.implementation(self.source, header.name, code))
        paths = sorted({str(path).replace(" ", "\\ ") for path in self.source.dependencies})
        target = str(implementation).replace(" ", "\\ ")
        self.output(".d").write_text(f"{target}: {' '.join(paths)}\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernelc", description=__doc__)
    parser.add_argument("source_root", type=Path)
    parser.add_argument("output_root", type=Path)
    parser.add_argument("name")
    parser.add_argument("--glslang", required=True)
    parser.add_argument("--nvcc")
    parser.add_argument("--architectures", nargs="*", default=[])
    options = parser.parse_args()
    try:
        Compiler(options, parse_file(options.source_root, options.name + ".kernel.h")).compile()
    except KernelError as error:
        print(f"{options.name}.kernel.h: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
