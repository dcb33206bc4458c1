"""Makes C#'s enumerations, structs and imports from the C headers. Run it after changing one of those.

The headers keep to a few forms:
- `typedef int32_t pixmoor_x;` and the `enum` after it are one enumeration. If that starts at 1, 0 is Auto.
- A struct that begins with `size` becomes a class, with the values of its _DEFAULTS macro.
- A struct with a comment above it and no pointer in it is public. The others are in the class Native.
- A parameter with brackets is a list. Any other pointer is to one value.
"""

import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "include/pixmoor/c"
TARGET = ROOT / "bindings/dotnet/Pixmoor/Declarations.g.cs"

COMMENT = r"/\*(?:(?!\*/).)*\*/"
ABOVE = rf"(?:^({COMMENT})\n)?"
DECLARATOR = re.compile(r"(.*?)\s*(\w+)(?:\[(\d*)\])?$", re.DOTALL)
KNOWN_TYPES = {
    "int32_t": "int", "uint32_t": "uint", "int64_t": "long", "uint64_t": "ulong", "float": "float",
    "double": "double", "pixmoor_bool": "bool", "pixmoor_status": "int",
    "pixmoor_plane": "Plane",  # Dicom.cs has it, with vectors for its arrays.
}  # fmt: skip


@dataclass
class Field:
    type: str
    name: str
    length: str | None
    comment: str


def pascal(name: str) -> str:
    # An underscore stays between two numbers, as in Bt601_625.
    words = re.split(r"(?<!\d)_|_(?!\d)", name.lower().removeprefix("pixmoor_"))
    return "".join(word.capitalize() for word in words)


def summary(comment: str) -> list[str]:
    text = " ".join(re.sub(r"/\*|\*/|\n \*", " ", comment).split())
    text = re.sub(r"`(\w+)`", lambda name: pascal(name[1]), text).replace("&", "&amp;").replace("<", "&lt;")
    return [f"/// {line}" for line in textwrap.wrap(f"<summary>{text}</summary>", 110)] if text else []


def block(head: str, lines: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}".rstrip() for line in lines), "}", ""]


def fields_in(body: str) -> list[Field]:
    fields = []
    for declaration, comment in re.findall(rf"([^;/]+);[ ]*({COMMENT})?", body, re.DOTALL):
        found = DECLARATOR.match(declaration.strip())
        assert found, declaration
        fields.append(Field(found[1], found[2], found[3], comment))
    return fields


class Headers:
    def __init__(self, text: str) -> None:
        self.text = text.replace("\\\n", "")
        self.handles = set(self.find(r"typedef struct \w+_handle\* (\w+);"))
        self.callbacks = dict(self.find(r"typedef int32_t \(\*(\w+)\)\((.*?)\);"))
        self.enums = [
            (comment, name, re.findall(r"PIXMOOR_\w+", body), "= 1" in body)
            for comment, name, body in self.find(ABOVE + r"^typedef int32_t (\w+);\nenum \{(.*?)\};")
        ]
        self.structs = {
            name: (comment, fields_in(body))
            for comment, name, body in self.find(ABOVE + r"^typedef struct (\w+) \{(.*?)\} \w+;")
            if name not in KNOWN_TYPES
        }
        self.defaults = dict(self.find(r"_DEFAULTS\s+\{sizeof\((\w+)\),([^\n]*)\}$"))
        self.members: dict[str, str] = {}
        for _, _, names, _ in self.enums:
            prefix = os.path.commonprefix(names).rpartition("_")[0]  # noqa: RUF071
            self.members |= {name: pascal(name[len(prefix) + 1 :]) for name in names}

    def find(self, pattern: str) -> list[Any]:
        return re.findall(pattern, self.text, re.DOTALL | re.MULTILINE)

    def is_class(self, name: str) -> bool:
        return name in self.structs and self.structs[name][1][0].name == "size"

    def value_type(self, c_type: str) -> str:
        if "*" in c_type or c_type in self.handles or c_type in self.callbacks:
            return "IntPtr"
        return KNOWN_TYPES.get(c_type) or pascal(c_type)

    def parameter(self, declaration: str) -> str:
        [field] = fields_in(declaration + ";")
        is_const = field.type.startswith("const ")
        c_type = field.type.removeprefix("const ").removesuffix(" const")
        target = c_type.removesuffix("*")
        if field.length is not None:
            # A list of classes has no layout that the runtime could pass.
            kind = "IntPtr" if self.is_class(c_type) else f"{self.value_type(c_type)}[]?"
            kind = kind if is_const else f"[Out] {kind}"
        elif c_type == target:
            kind = "Handle" if c_type in self.handles else self.value_type(c_type)
        elif target == "char":
            kind = "byte[]"
        elif re.fullmatch(r"void|struct \w+", target):
            kind = "IntPtr"
        elif target in self.handles:
            kind = "ref IntPtr" if field.name == "result" else "out Handle"
        elif self.is_class(target):
            kind = f"{pascal(target)}?" if is_const else f"[In, Out] {pascal(target)}"
        else:
            kind = f"{'in' if is_const and '*' not in target else 'out'} {self.value_type(target)}"
        return f"{kind} {field.name}"

    def initialiser(self, field: Field, value: str) -> str:
        kind = self.value_type(field.type)
        is_zero = not value.strip("{}0, ") or value == "NULL"
        if field.length:
            return f" = new {kind}[{field.length}]" + ("" if is_zero else f" {value}")
        if is_zero:
            return ""
        if value in self.members:
            return f" = {kind}.{self.members[value]}"
        return " = true" if kind == "bool" else f" = {value}"

    def struct(self, name: str) -> list[str]:
        comment, fields = self.structs[name]
        is_class, lines = self.is_class(name), []
        values = iter(re.findall(r"\{[^}]*\}|[^,\s]+", self.defaults.get(name, "")))
        if is_class:
            lines.append(f"private readonly int size = Marshal.SizeOf<{pascal(name)}>();")
        for field in fields[is_class:]:
            kind = self.value_type(field.type)
            if field.length:
                kind = f"[MarshalAs(UnmanagedType.ByValArray, SizeConst = {field.length})] public {kind}[]"
            else:
                kind = f"public {kind}"
            value = self.initialiser(field, next(values) if name in self.defaults else "0")
            lines += summary(field.comment) if self.is_public(name) else []
            lines.append(f"{kind} {pascal(field.name)}{value};")
        assert next(values, None) is None, f"{name} has more defaults than fields"
        head = f"public {'sealed partial class' if is_class else 'struct'} {pascal(name)}"
        return [*summary(comment), "[StructLayout(LayoutKind.Sequential)]", *block(head, lines)]

    def is_public(self, name: str) -> bool:
        comment, fields = self.structs[name]
        has_pointer = any(self.value_type(field.type) == "IntPtr" for field in fields)
        return bool(comment) and not has_pointer and name != "pixmoor_optional"

    def public_types(self) -> Iterator[str]:
        for comment, name, names, has_auto in self.enums:
            members = ["Auto"] * has_auto + [self.members[member] for member in names]
            yield from summary(comment)
            yield from block(f"public enum {pascal(name)}", textwrap.wrap(", ".join(members), 110))
        for name in filter(self.is_public, self.structs):
            yield from self.struct(name)

    def native_members(self) -> Iterator[str]:
        for name in self.structs:
            if not self.is_public(name):
                yield from self.struct(name)
        for name, parameters in self.callbacks.items():
            fields = fields_in(parameters.replace(",", ";") + ";")
            listed = ", ".join(f"{self.value_type(field.type)} {field.name}" for field in fields)
            yield "[UnmanagedFunctionPointer(C)]"
            yield f"public delegate int {pascal(name)}({listed});"
        for result, name, parameters in self.find(r"^PIXMOOR_API ([^(]+?)\s+(\w+)\((.*?)\);"):
            listed = ", ".join(self.parameter(one) for one in parameters.split(",") if one != "void")
            imported = f"public static extern {self.value_type(result)} {name}({listed});"
            yield f"[DllImport(Library, CallingConvention = C)] {imported}"


def read_headers() -> Headers:
    return Headers("\n".join(path.read_text() for path in sorted(HEADERS.glob("*.h"))))


def declarations() -> str:
    headers = read_headers()
    lines = [
        "// Made by tools/dotnet_declarations.py from include/pixmoor/c. Change those, and run it.",
        "#nullable enable",
        "#pragma warning disable CS0414, CS0649 // The library reads and writes the fields.",
        "using System;",
        "using System.Runtime.InteropServices;",
        "",
        "namespace Pixmoor;",
        "",
        *headers.public_types(),
        *block("internal static partial class Native", list(headers.native_members())),
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    TARGET.write_text(declarations())
