"""Installs the build, then uses it as another project would."""

import os
import re
import shlex
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "apps/cli/tests"), str(ROOT / "tools")]
from dicom_writer_test import write_ball  # noqa: E402
from harness_test import CommandTest, tool  # noqa: E402
from snippets_test import furnish, snippets  # noqa: E402

EXAMPLES = ROOT / "examples"


class Installation(CommandTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "a prefix"
        self.command = self.prefix / "bin/pixmoor"
        tool("cmake", "--install", os.environ["PIXMOOR_BUILD_DIR"], "--prefix", self.prefix)

    def test_examples_build_and_run_with_cmake(self):
        build, views, small = self.folder / "build", self.views, self.output
        options = [f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"]
        tool("cmake", "-GNinja", "-S", EXAMPLES, "-B", build, *options)
        tool("cmake", "--build", build)

        for example in ("stitch_folder", "stitch_in_c"):
            again = self.folder / f"{example}.jpg"
            tool(build / example, self.demo / "views", again)
            self.assertEqual(again.read_bytes(), (self.demo / "panorama.jpg").read_bytes())
        edited = self.folder / "edited.jpg"
        tool(build / "stitch_in_stages", self.demo / "views", edited)
        self.assertTrue(25 < self.report_of("compare", edited, again)["psnr"] < 70)
        self.assertGreater(int(tool(build / "match_pair", *views[:2]).split()[0]), 100)
        tool(self.command, "stitch", *views[:2], "--width", "300", "-o", small)
        for example in ("own_opencl_kernel", "opencv_mat"):
            self.assertGreater(int(tool(build / example, small).split()[0]), 20, example)
        self.assertGreater(int(tool(build / "stitch_frames", small, *views[:2]).split()[0]), 900)
        # The installed command finds its FFmpeg module.
        tool(self.command, "video", "calibrate", *views[:2], "-o", self.folder / "rig.json")
        halved = tool(build / "halve_video", views[0], self.folder / "half.mp4")
        self.assertTrue(halved.startswith("1 frames"), halved)
        # So do the library and the command, for DICOM and the viewer.
        ball = write_ball(self.folder / "ball")
        self.assertIn("mean value", tool(build / "edit_slices", ball, small))
        tool(self.command, "view", ball, "--offscreen", "1")
        # The library's exceptions are caught across its boundary.
        self.assertEqual(tool("sh", "-c", '"$0" no no; echo $?', build / "match_pair"), "1\n")

    def run_with_pkg_config(self, name, source, *compiler):
        [description] = self.prefix.glob("**/pixmoor.pc")
        variables = {
            **os.environ,
            "PKG_CONFIG_PATH": str(description.parent),
            "LD_LIBRARY_PATH": str(description.parent.parent),
        }
        flags = shlex.split(tool("pkg-config", "--cflags", "--libs", "pixmoor", env=variables))
        (self.folder / name).write_text(source)
        furnish(self.folder, self.views[:3], write_ball(self.folder / "ball"))
        tool(*compiler, name, *flags, "-o", "program", cwd=self.folder)
        return tool("./program", cwd=self.folder, env=variables)

    def test_the_manuals_c_runs(self):
        [source] = snippets("c").values()
        printed = self.run_with_pkg_config("a.c", source, "cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror")
        self.assertRegex(printed, r"^\d{3,} keypoints")

    def test_the_manuals_cpp_runs(self):
        source = '#include <cstdio>\n#include "snippet_context.h"\nint main() {\n'
        for place, code in snippets("cpp").items():
            body = re.sub("#include .*", "", code)
            snippet = f"struct Snippet : SnippetContext {{ void run() {{\n{body}}} }}; Snippet().run();"
            source += f'try {{ {snippet} }} catch (SnippetContext::Enough) {{}}\nstd::puts("{place}");\n'
        printed = self.run_with_pkg_config("a.cpp", source + "}\n", "c++", "-std=c++20", "-I", ROOT / "tools")
        self.assertEqual(printed.split(), list(snippets("cpp")))

    def test_the_manual_page_is_sound(self):
        page = self.prefix / "share/man/man1/pixmoor.1"
        self.assertEqual(tool("sh", "-c", 'groff -man -ww -z "$0" 2>&1', page), "")
        text = tool("groff", "-man", "-Tascii", "-P-cbu", page)
        self.assertRegex(text, r"(?s)pixmoor video stitch.*--rig FILE.*pixmoor dicom render")

    def test_bash_completes(self):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _pixmoor "$1"; echo "${COMPREPLY[@]}"'
        )
        completions = self.prefix / "share/bash-completion/completions/pixmoor"
        for words, expected in [
            (["st"], "stitch"),
            (["--device", "cpu", "video", ""], "calibrate stitch"),
            (["stitch", "--crop", "--ful"], "--full-sphere"),
            (["stitch", "--features", ""], "sift orb"),
            (["match", "--device", "=", "v"], "vulkan"),
            (["stitch", "-o", ""], ""),
        ]:
            self.assertEqual(tool("bash", "-c", script, completions, self.command, *words).strip(), expected)


if __name__ == "__main__":
    unittest.main()
