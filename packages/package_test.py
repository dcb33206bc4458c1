"""What the tests of packages share. They use one outside the checkout, and compare it with the build."""

import json
import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "apps/cli/tests"), str(ROOT / "tools")]
from dicom_writer_test import write_ball  # noqa: E402
from harness_test import CommandTest, pixmoor, tool  # noqa: E402

EXAMPLES = ROOT / "examples"
DATA = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent"))


def built_package(pattern):
    """One that .ci/platforms has built."""
    [package] = Path(os.environ["PIXMOOR_DIST"]).glob(pattern)
    return package


def cameras_in(report):
    [panorama] = json.loads(report.read_text(encoding="utf-8"))["panoramas"]
    return [[image["focal_px"], *image["rotation"]] for image in panorama["images"]]


class PackageTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        arches = DATA / "panorama/arches"
        cls.photos = arches if arches.exists() else cls.demo / "views"
        cls.expected = cls.demo / "expected.jpg"
        pixmoor(
            "stitch", cls.photos, "-o", cls.expected, "--report", cls.demo / "expected.json"
        ).check_returncode()
        cls.cameras = cameras_in(cls.demo / "expected.json")

    def setUp(self):
        super().setUp()
        self.ball = write_ball(self.folder / "ball")
        kept = {name: os.environ[name] for name in ("PATH", "DOTNET_ROOT") if name in os.environ}
        quiet = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1"}
        self.clean = {**kept, **quiet, "HOME": str(self.folder), "PIXMOOR_DEVICE": "cpu"}

    def use(self, *command, **variables):
        return tool(*command, cwd=self.folder, env=self.clean | variables)

    def assert_is_expected(self, picture):
        """Another compiler or codec changes the last bits."""
        sizes = [tool("identify", "-format", "%wx%h", path) for path in (picture, self.expected)]
        self.assertEqual(*sizes)
        difference = [
            picture,
            self.expected,
            "-metric",
            "PSNR",
            "-compare",
            "-format",
            "%[distortion]",
            "info:",
        ]
        self.assertGreater(float(tool("convert", *difference)), 40)

    def assert_stitches(self, *command):
        output = self.folder / "out.jpg"
        self.use(*command, output)
        self.assert_is_expected(output)
        output.unlink()

    def assert_same_cameras(self, found):
        """Each camera is its focal length and the nine numbers of its rotation."""
        for (focal, *rotation), (expected_focal, *expected) in zip(found, self.cameras, strict=True):
            self.assertAlmostEqual(focal, expected_focal, delta=0.1)
            for value, wanted in zip(rotation, expected, strict=True):
                self.assertAlmostEqual(value, wanted, delta=0.1 / focal)

    def assert_reads_every_format(self, *command):
        doctor = self.use(*command, "doctor")
        for library in ("WebP +libwebp", "OpenEXR +OpenEXR", "camera raw +LibRaw", "HEIC +libheif"):
            self.assertRegex(doctor, rf"{library} \d")
        tool("heif-enc", "-o", self.folder / "a.heic", self.views[0])
        tool("heif-enc", "--avif", "-p", "speed=8", "-o", self.folder / "a.avif", self.views[0])
        names = ["a.heic", "a.avif"]
        for name, *options in (
            ["a.webp"],
            ["a.png"],
            *([f"{kind}.tif", "-compress", kind] for kind in ("zstd", "jpeg")),
        ):
            tool("convert", self.views[0], *options, self.folder / name)
            names.append(name)
        shutil.copy(self.views[0], self.folder / "original.jpg")
        for name in names:
            self.use(*command, "match", name, "original.jpg", "--report", "match.json")
            matches = json.loads((self.folder / "match.json").read_text())["matches"]
            self.assertGreater(len(matches), 100, name)
        if (iphone := DATA / "heic/iphone-gain-map.heic").exists() and "too old" not in pixmoor(
            "doctor"
        ).stdout:
            shutil.copy(iphone, self.folder)
            self.use(*command, "compare", iphone.name, iphone.name)

    def assert_has_notices(self, folder):
        for file, *texts in (
            ("notices.txt", "snapshot.debian.org", "Microsoft Corporation", "Tristan Grimmer"),
            ("recipes.sh", "build_libheif"),
            ("vulkan-headers.txt", "Khronos"),
            ("opencl-headers.txt", "Khronos"),
        ):
            for text in texts:
                self.assertIn(text, (folder / "licenses" / file).read_text())

    def install_with_pip(self, source, **variables):
        scripts = self.folder / "environment/bin"
        tool(os.environ.get("PYTHON", "python3"), "-m", "venv", scripts.parent)
        tool(scripts / "pip", "install", source, env={**os.environ, **variables})
        self.assert_stitches(scripts / "python", EXAMPLES / "stitch_folder.py", self.photos)
        self.assert_stitches(scripts / "pixmoor", "stitch", self.photos, "-o")
        self.assert_reads_every_format(scripts / "pixmoor")
        [package] = scripts.parent.glob("lib/*/site-packages/pixmoor")
        self.assertTrue((package / "__init__.pyi").exists())
        script = "import pixmoor; print(pixmoor.find_dicom_series('ball')[0].load().probe([(4, 0, 0)]))"
        self.assertEqual(self.use(scripts / "python", "-c", script), "[1000.]\n")
        self.use(scripts / "pixmoor", "video", "calibrate", *self.views[:2], "-o", "rig.json")
        self.use(scripts / "pixmoor", "view", self.ball, "--offscreen", "1")
        return package

    def publish(self, feed, example, *sources, framework="net8.0", options=()):
        """Builds an example's project, with other sources if any are given. Returns its program."""
        project = self.folder / "project"
        for folder in (project, self.folder / "published"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(EXAMPLES / example, project)
        [settings] = project.glob("*.csproj")
        settings.write_text(settings.read_text().replace("net8.0", framework))
        for index, source in enumerate(sources):
            (project / f"Program{index or ''}.cs").write_text(source)
        offline = ["--source", feed, "--disable-build-servers", "-p:NuGetAudit=false"]
        self.use("dotnet", "publish", project, *offline, *options, "-o", "published")
        return self.folder / "published" / settings.stem
