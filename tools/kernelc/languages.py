"""Turns KERNEL declarations into entry points of CUDA C++, OpenCL C and GLSL."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from .parse import Kernel, KernelFile, Parameter

MAX_SHARED_BYTES = 16384


@dataclass
class Entry:
    """One variant of one kernel."""

    number: int
    kernel: Kernel
    variant: dict[str, str]
    fits_any_group: bool

    @property
    def name(self) -> str:
        return "_".join([self.kernel.name, *self.variant.values()])

    def buffer_type(self, buffer: Parameter) -> str:
        element = self.variant.get(buffer.type, buffer.type)
        return f"{'OUT' if buffer.writes else 'IN'}({element})"

    def with_macros(self, code: str) -> str:
        macros = {"GROUP_WIDTH": str(self.kernel.group[0]), "GROUP_HEIGHT": str(self.kernel.group[1])}
        # The number of parts along each axis into which the device splits a declared workgroup.
        macros["GROUP_PARTS_X"] = f"({self.kernel.group[0]} / GROUP_WIDTH)"
        macros["GROUP_PARTS_Y"] = f"({self.kernel.group[1]} / GROUP_HEIGHT)"
        macros |= self.variant
        defined = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        return defined + code + "\n" + "".join(f"#undef {name}\n" for name in macros)


def entries_of(source: KernelFile) -> list[Entry]:
    pairs = [
        (kernel, dict(zip(kernel.variants, values, strict=True)))
        for kernel in source.kernels
        for values in itertools.product(*kernel.variants.values())
    ]
    return [
        Entry(number, kernel, variant, source.fits_any_group(kernel))
        for number, (kernel, variant) in enumerate(pairs)
    ]


def value_declarations(kernel: Kernel) -> str:
    return "".join(f"{value.type} {value.name}; " for value in kernel.passed_values)


def cuda_entry(entry: Entry) -> str:
    kernel = entry.kernel
    parameters = [f"{entry.buffer_type(buffer)} {buffer.name}" for buffer in kernel.buffers]
    parameters += [f"cudaTextureObject_t {texture.name}" for texture in kernel.textures]
    parameters += [f"{value.type} {value.name}" for value in kernel.passed_values]
    prologue = "".join(f"__shared__ __align__(16) {a.type} {a.name}[{a.length}];\n" for a in kernel.shared)
    shared_bytes = " + ".join(["0"] + [f"sizeof {array.name}" for array in kernel.shared])
    prologue += f'static_assert({shared_bytes} <= {MAX_SHARED_BYTES}, "too much shared memory");'
    prologue += (
        "\n#ifdef BRIEF_KERNELS\nAWAIT_EARLIER_KERNEL(true);\n#else\nAWAIT_EARLIER_KERNEL(false);\n#endif\n"
    )
    bounds = "__launch_bounds__(GROUP_WIDTH * GROUP_HEIGHT)"
    signature = f'extern "C" __global__ void {bounds} {entry.name}({", ".join(parameters)})'
    return f"{signature} {{\n{prologue}{kernel.body}}}"


def opencl_entry(entry: Entry) -> str:
    kernel = entry.kernel
    parameters = []
    prologue = "".join(
        f"__local {a.type} {a.name}[{a.length}] __attribute__((aligned(16)));\n" for a in kernel.shared
    )
    for buffer in kernel.buffers:
        pointer, name = entry.buffer_type(buffer), buffer.name
        parameters += [
            f"__global {'' if buffer.writes else 'const '}char* {name}_base",
            f"ulong {name}_offset",
        ]
        prologue += f"{pointer} {name} = ({pointer})({name}_base + {name}_offset);\n"
    parameters += [f"__read_only image{texture.type}d_t {texture.name}" for texture in kernel.textures]
    values = f"typedef struct {{ {value_declarations(kernel)}}} Values;\n"
    parameters.append("Values packed_values")
    prologue += "".join(f"const {v.type} {v.name} = packed_values.{v.name};\n" for v in kernel.passed_values)
    group = "__attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1)))"
    return (
        f"{values}__kernel {group} void {entry.name}({', '.join(parameters)}) {{\n{prologue}{kernel.body}}}"
    )


def glsl_entry(entry: Entry) -> str:
    kernel = entry.kernel
    buffers = "".join(f"{entry.buffer_type(buffer)} {buffer.name}; " for buffer in kernel.buffers)
    lines = [
        "layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;",
        f"layout(push_constant, std430) uniform Arguments {{ {buffers}{value_declarations(kernel)}}};",
    ]
    if entry.fits_any_group:
        lines.append("layout(local_size_x_id = 0, local_size_y_id = 1) in;")
        for macro, axis in (("GROUP_WIDTH", "x"), ("GROUP_HEIGHT", "y")):
            lines += [f"#undef {macro}", f"#define {macro} int(gl_WorkGroupSize.{axis})"]
    for index, texture in enumerate(kernel.textures):
        lines.append(f"layout(set = {index}, binding = 0) uniform sampler{texture.type}D {texture.name};")
    lines += [f"shared {array.type} {array.name}[{array.length}];" for array in kernel.shared]
    # Each texel size is computed once here, since drivers do not hoist textureSize out of loops.
    prologue = "".join(
        f"const vec{t.type} {t.name}_texel = 1.0 / vec{t.type}(textureSize({t.name}, 0));\n"
        for t in kernel.textures
    )
    return "\n".join(lines) + f"\nvoid main() {{\n{prologue}{kernel.body}}}"


def one_at_a_time(entries: list[Entry], emit: Callable[[Entry], str]) -> str:
    """Text in which PIXMOOR_ENTRY selects one entry point, so that a driver compiles only what is used."""
    return "".join(f"\n#if PIXMOOR_ENTRY == {e.number}\n{e.with_macros(emit(e))}#endif\n" for e in entries)


def cuda_source(prelude: str, source: KernelFile) -> str:
    return prelude + source.helpers + "".join("\n" + e.with_macros(cuda_entry(e)) for e in entries_of(source))


def opencl_source(prelude: str, source: KernelFile) -> str:
    return prelude + source.helpers + one_at_a_time(entries_of(source), opencl_entry)


def glsl_source(prelude: str, source: KernelFile) -> str:
    header = "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"
    return header + prelude + source.helpers + one_at_a_time(entries_of(source), glsl_entry)
