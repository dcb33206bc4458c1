"""The kernel compiler's parsing, and the rules that it enforces."""

import argparse
import shutil
import tempfile
import unittest
from pathlib import Path

from kernelc import host, languages
from kernelc.__main__ import Compiler
from kernelc.parse import KernelError, parse_file


def parse(text, **others):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"a.kernel.h": text, **others}.items():
            Path(folder, name).write_text(content)
        return parse_file(Path(folder), "a.kernel.h")


class KernelCompiler(unittest.TestCase):
    @unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang")
    def test_finds_out_whether_glslang_has_a_files_extensions(self):
        for extension, is_known in (("GL_KHR_shader_subgroup_basic", True), ("GL_XYZ_none", False)):
            with tempfile.TemporaryDirectory() as folder:
                options = argparse.Namespace(output_root=folder, name="a_vulkan", glslang="glslangValidator")
                compiler = Compiler(options, parse(f"#extension {extension} : require\n"))
                self.assertEqual(compiler.knows_extensions(), is_known)

    def test_reads_every_clause_and_ignores_comments(self):
        source = parse(
            "// KERNEL( in a comment {\n"
            "KERNEL(add, GROUP(8, 8), VARIANTS(PIXEL, u8, f32), SHARED(int, tile, (1 + 2) * 4),\n"
            "       READS(PIXEL, source), WRITES(float, target), VALUE(int, width)) { if (1) { } }\n"
        )
        self.assertEqual([entry.name for entry in languages.entries_of(source)], ["add_u8", "add_f32"])
        kernel = source.kernels[0]
        self.assertEqual([(b.name, b.writes) for b in kernel.buffers], [("source", False), ("target", True)])
        self.assertEqual(kernel.shared[0].length, "(1 + 2) * 4")
        self.assertEqual(kernel.body, '\n#line 3 "a.kernel.h"\n{ if (1) { } }')
        self.assertIn("Writes<float> target;", host.header(source))

    def test_includes_each_file_once(self):
        source = parse('#include "b.shared.h"\n#include "b.shared.h"\n', **{"b.shared.h": "int helper;"})
        self.assertEqual(source.helpers.count("int helper;"), 1)
        self.assertEqual(source.host_includes, ["b.shared.h"])

    def test_only_a_kernel_that_never_sees_its_workgroup_fits_any(self):
        for helpers, body, fits in [
            ("", "GLOBAL_X + GLOBAL_Y + GROUP_Z + LINEAR_INDEX", True),
            ("", "LOCAL_X", False),
            ("", "GROUP_Y", False),
            ("", "GROUPS_X", False),
            ("#define MINE LOCAL_INDEX\n", "MINE", False),
        ]:
            source = parse(f"{helpers}KERNEL(k, GROUP(64, 1)) {{ {body}; }}")
            self.assertEqual(source.fits_any_group(source.kernels[0]), fits, body)

    def test_work_is_an_expression_of_the_arguments_or_is_given(self):
        source = parse(
            "KERNEL(a, GROUP(64, 1), VARIANTS(SIDE, 3), READS(int, list), VALUE(Size, size),\n"
            "VALUE(int, width), WORK(2.0 * max(size.width, width) * SIDE + COUNT(list) / INVOCATIONS)) {}\n"
            "KERNEL(b, GROUP(64, 1), WORK()) {}"
        )
        self.assertEqual(
            [host.work_of(kernel) for kernel in source.kernels],
            [
                "2.0 * max(kernel.size.width, kernel.width) * kernel.side"
                " + element_count(kernel.list) / invocations",
                "kernel.work",
            ],
        )
        self.assertEqual(host.header(source).count("double work;"), 1)

    def test_names_what_breaks_a_rule(self):
        for text, cause in [
            ("KERNEL(big, GROUP(32, 32)) {}", "big: GROUP"),
            ("KERNEL(odd, GROUP(64, 1), MODIFIES(int, x)) {}", "MODIFIES"),
            ("KERNEL(open, GROUP(64, 1)) {", "never closed"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(KernelError, cause):
                parse(text)


if __name__ == "__main__":
    unittest.main()
