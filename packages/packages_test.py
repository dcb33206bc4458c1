"""Builds each package, and stitches with it outside the checkout."""

import math
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "apps/cli/tests"), str(ROOT / "tools")]
from dicom_writer_test import write_ball  # noqa: E402
from harness_test import CommandTest, pixmoor, tool  # noqa: E402
from snippets_test import furnish, snippets  # noqa: E402

EXAMPLES = ROOT / "examples"
OF_EVERY_LINUX = {"libc", "libm", "libz", "libgcc_s", "libstdc++"}


def modules_in(folder):
    return [next(folder.glob(f"{name}-*.so")) for name in ("dicom", "exr", "raw", "webp")]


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


class Packages(CommandTest):
    def setUp(self):
        super().setUp()
        arches = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent"), "panorama/arches")
        self.photos = arches if arches.exists() else self.demo / "views"
        pixmoor("stitch", self.photos, "-o", self.folder / "expected.jpg").check_returncode()
        self.ball = write_ball(self.folder / "ball")
        kept = {name: os.environ[name] for name in ("PATH", "DOTNET_ROOT") if name in os.environ}
        # With that path, DCMTK cannot use the machine's dictionary.
        self.clean = {**kept, "HOME": str(self.folder), "PIXMOOR_DEVICE": "cpu", "DCMDICTPATH": "absent"}

    def build(self, kind):
        # CUDA code for one card has been compiled already.
        variables = {"PIXMOOR_CUDA_ARCHITECTURES": "", **os.environ}
        return Path(tool(ROOT / "packages" / kind, self.folder / "dist", env=variables).strip())

    def use(self, *command):
        return tool(*command, cwd=self.folder, env=self.clean)

    def assert_stitches(self, *command):
        output = self.folder / "out.jpg"
        self.use(*command, output)
        self.assertEqual(output.read_bytes(), (self.folder / "expected.jpg").read_bytes())
        output.unlink()

    def assert_self_contained(self, *files):
        lines = [line.split() for line in self.use("ldd", *files).splitlines() if "=>" in line]
        outside = {name.split(".")[0] for name, _, path, *_ in lines if not path.startswith(str(self.folder))}
        self.assertLessEqual(outside, OF_EVERY_LINUX)
        self.assertGreater(len(lines), 20)

    def assert_reads_every_format(self, command):
        doctor = self.use(command, "doctor")
        for library in ("WebP +libwebp", "OpenEXR +OpenEXR", "camera raw +LibRaw"):
            self.assertRegex(doctor, rf"{library} \d")
        iphone = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent"), "heic/iphone-gain-map.heic")
        if iphone.exists() and "too old" not in pixmoor("doctor").stdout:
            self.use(command, "compare", iphone, iphone)

    def assert_lists_scratches(self, program):
        printed = self.use(program, *write_parts(self.folder))
        parts = [line for line in printed.splitlines() if line.startswith("part")]
        self.assertEqual(parts, ["part at 20, 15: 0 scratches", "part at 131, 42: 2 scratches"])
        boxes = re.findall(r"(\d+)x(\d+) at (\d+), (\d+)", printed)
        # The comparison's blur widens a scratch by up to two pixels each way.
        for box, (width, height, x, y) in zip(boxes, [(30, 2, 141, 60), (2, 15, 190, 80)], strict=True):
            for found, expected in zip(box, (width + 2, height + 2, x - 1, y - 1), strict=True):
                self.assertAlmostEqual(int(found), expected, delta=2)

    def install_with_pip(self, source, **variables):
        scripts = self.folder / "environment/bin"
        tool(os.environ.get("PYTHON", "python3"), "-m", "venv", scripts.parent)
        tool(scripts / "pip", "install", source, env={**os.environ, **variables})
        self.assert_stitches(scripts / "python", EXAMPLES / "stitch_folder.py", self.photos)
        self.assert_stitches(scripts / "pixmoor", "stitch", self.photos, "-o")
        return scripts

    def test_wheel(self):
        wheel = self.build("wheel")
        self.assertIn("manylinux", wheel.name)
        self.assertLess(wheel.stat().st_size, 40e6)
        scripts = self.install_with_pip(wheel)
        [package] = scripts.parent.glob("lib/*/site-packages/pixmoor")
        self.assert_self_contained(*package.glob("*.so"), *modules_in(package / "lib/pixmoor"))
        self.assert_reads_every_format(scripts / "pixmoor")
        self.assertTrue((package / "__init__.pyi").exists())
        script = "import pixmoor; print(pixmoor.find_dicom_series('ball')[0].load().probe([(4, 0, 0)]))"
        self.assertEqual(self.use(scripts / "python", "-c", script), "[1000.]\n")
        # These modules use the machine's libraries.
        self.use(scripts / "pixmoor", "video", "calibrate", *self.views[:2], "-o", "rig.json")
        self.use(scripts / "pixmoor", "view", self.ball, "--offscreen", "1")

    @unittest.skipUnless(
        "PIXMOOR_TEST_SLOW" in os.environ, "it compiles the last commit; set PIXMOOR_TEST_SLOW"
    )
    def test_git_url(self):
        # These let it reuse what the other builds have compiled.
        caching = {"TMPDIR": str(self.folder), "CCACHE_BASEDIR": str(self.folder), "CXX": "c++"}
        self.install_with_pip(f"git+{ROOT.as_uri()}", PIXMOOR_WARNINGS_AS_ERRORS="ON", **caching)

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
        self.clean |= {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1"}

        def publish(example, *sources):
            project = self.folder / "project"
            shutil.rmtree(project, ignore_errors=True)
            shutil.copytree(EXAMPLES / example, project)
            for index, source in enumerate(sources):
                (project / f"Program{index or ''}.cs").write_text(source)
            options = ["--source", feed, "--disable-build-servers", "-p:NuGetAudit=false", "-o", "published"]
            self.use("dotnet", "publish", project, *options)
            return self.folder / "published" / next(project.glob("*.csproj")).stem

        self.assert_stitches(publish("dotnet"), self.photos)
        self.assert_lists_scratches(publish("dotnet_inspect"))
        native = self.folder / "published/runtimes/linux-x64/native"
        self.assert_self_contained(native / "libpixmoor.so", *modules_in(native))
        furnish(self.folder, self.views[:3], self.ball)
        manual = "".join(snippets("csharp").values())
        self.assertRegex(self.use(publish("dotnet", manual)), r"^\d{2,} matches")
        tests = sorted(ROOT.glob("bindings/dotnet/tests/*.cs"))
        program = publish("dotnet", *(test.read_text() for test in tests))
        self.assertIn("passed", self.use(program, self.demo / "views", self.ball))

        # Mono has the API of .NET Framework 4.7.2.
        shutil.copy(self.folder / "published/Pixmoor.Managed.dll", native)
        references = f"-r:{native}/Pixmoor.Managed.dll", "-r:Facades/netstandard.dll"
        self.use("mcs", "-sdk:4.7.2", *references, *tests, f"-out:{native}/Tests.exe")
        self.assertIn("passed", self.use("mono", native / "Tests.exe", self.demo / "views", self.ball))


if __name__ == "__main__":
    unittest.main()
