"""Packs this machine's build, and stitches with it outside the checkout. portable/ tests the rest."""

import math
import os
import re
import shutil
import unittest
from pathlib import Path

from package_test import EXAMPLES, ROOT, PackageTest, tool

# isort: split
from snippets_test import furnish, snippets


def write_parts(folder):
    """A good part, and a picture of two: a good one at 20, 15, and at 131, 42 one with two scratches."""

    def part(x, y):
        return 110 + 40 * math.sin(x * x / 150) + 40 * math.cos(y * y / 110 + x / 9)

    def picture(x, y):
        if (141 <= x < 171 and 60 <= y < 62) or (190 <= x < 192 and 80 <= y < 95):
            return 255
        for left, top in ((20, 15), (131, 42)):
            if 0 <= x - left < 80 and 0 <= y - top < 64:
                return part(x - left, y - top)
        return 30

    for name, width, height, value in (("good", 80, 64, part), ("picture", 240, 120, picture)):
        pixels = bytes(round(value(x, y)) for y in range(height) for x in range(width))
        (folder / f"{name}.pgm").write_bytes(b"P5 %d %d 255\n" % (width, height) + pixels)
    return folder / "good.pgm", folder / "picture.pgm"


class Packages(PackageTest):
    def build(self, kind):
        return Path(tool(ROOT / "packages" / kind, self.folder / "dist").strip())

    def assert_is_expected(self, picture):
        self.assertEqual(picture.read_bytes(), self.expected.read_bytes())

    def assert_lists_scratches(self, program):
        printed = self.use(program, *write_parts(self.folder))
        parts = [line for line in printed.splitlines() if line.startswith("part")]
        self.assertEqual(parts, ["part at 20, 15: 0 scratches", "part at 131, 42: 2 scratches"])
        boxes = re.findall(r"(\d+)x(\d+) at (\d+), (\d+)", printed)
        # The comparison's blur widens a scratch by up to two pixels each way.
        for box, (width, height, x, y) in zip(boxes, [(30, 2, 141, 60), (2, 15, 190, 80)], strict=True):
            for found, expected in zip(box, (width + 2, height + 2, x - 1, y - 1), strict=True):
                self.assertAlmostEqual(int(found), expected, delta=2)

    def test_pip_compiles_a_checkout(self):
        # With the compiler and the flags of the tests' build, its objects are reused.
        cache = Path(os.environ["PIXMOOR_BUILD_DIR"], "CMakeCache.txt").read_text()
        [strict] = re.findall("PIXMOOR_WARNINGS_AS_ERRORS:BOOL=(.*)", cache)
        options = ["--no-deps", "--no-build-isolation", "-w", self.folder]
        [python] = re.findall(r"^Python_EXECUTABLE:\w+=(.*)", cache, re.MULTILINE)
        variables = {"CXX": "c++", **os.environ, "PIXMOOR_WARNINGS_AS_ERRORS": strict}
        tool(python, "-m", "pip", "wheel", *options, ROOT, env=variables)
        self.install_with_pip(next(self.folder.glob("*.whl")))

    def test_deb(self):
        deb = self.build("deb")
        self.assertIn("libtbb", tool("dpkg-deb", "--field", deb, "Depends"))
        self.assertIn("libavcodec", tool("dpkg-deb", "--field", deb, "Recommends"))
        self.assertIn("libraw", tool("dpkg-deb", "--field", deb, "Recommends"))
        tool("dpkg-deb", "--extract", deb, self.folder / "root")
        usr = self.folder / "root/usr"
        self.assert_stitches(usr / "bin/pixmoor", "stitch", self.photos, "-o")
        self.assert_reads_every_format(usr / "bin/pixmoor")
        self.assertTrue((usr / "share/man/man1/pixmoor.1.gz").exists())
        tool(
            "cc",
            EXAMPLES / "stitch_in_c.c",
            f"-I{usr}/include",
            f"-L{usr}/lib",
            f"-Wl,-rpath,{usr}/lib",
            "-lpixmoor",
            "-o",
            self.folder / "program",
        )
        self.assert_stitches("./program", self.photos)

    @unittest.skipUnless(shutil.which("dotnet"), "there is no .NET SDK")
    def test_nuget(self):
        feed = self.build("nuget").parent
        self.assert_stitches(self.publish(feed, "dotnet"), self.photos)
        self.assert_lists_scratches(self.publish(feed, "dotnet_inspect"))
        furnish(self.folder, self.views[:3], self.ball)
        manual = "".join(snippets("csharp").values())
        self.assertRegex(self.use(self.publish(feed, "dotnet", manual)), r"^\d{2,} matches")
        tests = sorted(ROOT.glob("bindings/dotnet/tests/*.cs"))
        program = self.publish(feed, "dotnet", *(test.read_text() for test in tests))
        self.assertIn("passed", self.use(program, self.demo / "views", self.ball))

        # Mono has the API of .NET Framework 4.7.2.
        native = self.folder / "published/runtimes/linux-x64/native"
        shutil.copy(self.folder / "published/Pixmoor.Managed.dll", native)
        references = f"-r:{native}/Pixmoor.Managed.dll", "-r:Facades/netstandard.dll"
        self.use("mcs", "-sdk:4.7.2", *references, *tests, f"-out:{native}/Tests.exe")
        self.assertIn("passed", self.use("mono", native / "Tests.exe", self.demo / "views", self.ball))


if __name__ == "__main__":
    unittest.main()
