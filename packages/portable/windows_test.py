"""The zip, the wheel and the NuGet package for Windows, under Wine and Xvfb. .ci/platforms runs these."""

import json
import os
import pty
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import unittest
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from package_test import ROOT, PackageTest, built_package, cameras_in, tool

JAPANESE = "旅の写真"
OF_WINDOWS = re.compile(
    r"api-ms-win-.*|(kernel32|user32|gdi32|advapi32|shell32|shlwapi|winmm|ws2_32|bcrypt|secur32|iphlpapi|netapi32"
    r"|wsock32|ole32|vulkan-1)\.dll"
)
PYTHON_PROGRAM = """
import json, sys, pathlib, pixmoor
panorama = pixmoor.stitch(pathlib.Path(sys.argv[1]))
panorama.save(sys.argv[2])
assert pixmoor.find_dicom_series("ball")[0].load().probe([(4, 0, 0)]) == [1000]
print(json.dumps([[camera.focal_px, *camera.rotation.ravel()] for camera in panorama.cameras]))
"""
BATCH_PROGRAM = """
from pixmoor.batch import extract_features
report = extract_features(["one/Жук.jpg", "set", "two/жук.jpg"], "features", kind="orb")
print(*[outcome.status for outcome in report.outcomes])
"""
DOTNET_PROGRAM = """
using System;
using System.Linq;
using Pixmoor;
using Device device = Device.Open();
using StitchResult result = device.Stitch(new[] { args[0] });
result.Panoramas[0].Save(args[1]);
foreach (Camera camera in result.Panoramas[0].Cameras)
    Console.WriteLine(string.Join(" ", camera.Matrix.Prepend(camera.FocalPx)));
"""
FRAMEWORK_FROM_MONO = """
<Project>
  <PropertyGroup>
    <FrameworkPathOverride>/usr/lib/mono/4.7.2-api</FrameworkPathOverride>
    <AutomaticallyUseReferenceAssemblyPackages>false</AutomaticallyUseReferenceAssemblyPackages>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="$(FrameworkPathOverride)/Facades/netstandard.dll" Private="false" />
  </ItemGroup>
</Project>
"""


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


class WineTest(PackageTest):
    def setUp(self):
        super().setUp()
        wanted = ("WINE", "DISPLAY", "XAUTHORITY", "LC_ALL")
        self.clean |= {name: value for name, value in os.environ.items() if name.startswith(wanted)}
        self.named = shutil.copytree(self.photos, self.folder / JAPANESE)
        self.result = self.folder / "結果.jpg"

    def hide(self, *files):
        for file in files:
            tool("wine", "attrib", "+h", file.name, cwd=file.parent, env=self.clean)


class Zip(WineTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        zipfile.ZipFile(built_package("*-windows-x64.zip")).extractall(cls.demo / "道具 箱")
        [cls.unpacked] = (cls.demo / "道具 箱").iterdir()
        cls.command = "wine", cls.unpacked / "pixmoor.exe"

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [*self.command, *map(str, arguments)], cwd=self.folder, env=self.clean, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def assert_refuses(self, text, *arguments, command=None, status=2):
        before = set(self.folder.rglob("*.*"))
        result = subprocess.run(
            [*(command or self.command), *map(str, arguments)],
            cwd=self.folder,
            env=self.clean,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(text, result.stderr)
        self.assertEqual(set(self.folder.rglob("*.*")), before)

    def test_the_licences_are_those_of_this_build(self):
        self.assert_has_notices(self.unpacked)
        licences = self.unpacked / "licenses"
        self.assertIn("is under the LGPL, version 2.1 or later", (licences / "ffmpeg.txt").read_text()[:200])
        self.assertIn(
            b"license: LGPL version 2.1 or later", next(self.unpacked.glob("avcodec*.dll")).read_bytes()
        )
        self.assertIn(b"MinGW-w64 runtime licensing", (licences / "mingw-w64-runtime.txt").read_bytes())

    def test_it_needs_only_windows(self):
        files = [*self.unpacked.glob("*.dll"), *self.unpacked.glob("*.exe")]
        for file in files:
            needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", tool("objdump", "-p", file))}
            outside = needed - {other.name.lower() for other in files}
            self.assertEqual([name for name in outside if not OF_WINDOWS.fullmatch(name)], [], file)
            self.assertEqual("vulkan-1.dll" in needed, file.name.startswith("viewer"), file)

    def test_doctor_passes_each_device(self):
        printed = self.use(*self.command, "doctor")
        for device in ("vulkan:0", "cpu:0"):
            self.assertRegex(printed, rf"\n{device} .*\n(  driver .*\n)?  self-test +passed")
        self.assertIn("nvcuda.dll", printed)

    def test_stitches_with_the_cameras_that_linux_finds(self):
        self.use(*self.command, "stitch", on_drive(self.named), "-o", self.result.name, "--report", "r.json")
        self.assert_same_cameras(cameras_in(self.folder / "r.json"))
        self.assert_is_expected(self.result)

    def test_stitches_on_vulkan(self):
        self.use(*self.command, "stitch", JAPANESE, "-o", self.result.name, "--device", "vulkan")
        self.assert_is_expected(self.result)

    def test_wildcards_are_expanded(self):
        for pattern in (f"{JAPANESE}\\*.JPG", "旅*\\?*.jp*g", on_drive(self.named) + "/*"):
            self.use(*self.command, "stitch", pattern, "-o", self.result.name, "--report", "r.json")
            self.assert_same_cameras(cameras_in(self.folder / "r.json"))
        failed = self.start("stitch", f"{JAPANESE}\\*.nef", "-o", "x.jpg", stderr=subprocess.PIPE)
        self.assertIn(f"{JAPANESE}\\*.nef: cannot read it", failed.stderr.read().decode())

    def test_long_paths_and_a_project_that_linux_opens(self):
        deep = Path(*[JAPANESE * 10] * 8)
        shutil.copytree(self.named, self.folder / deep / "in")
        inside = str(deep).replace("/", "\\")
        outputs = ["-o", f"{inside}\\a.jpg", "--save-project", f"{inside}\\a.json", "--web", f"{inside}\\web"]
        for _ in range(2):
            self.use(*self.command, "stitch", f"{inside}\\in", *outputs)
        self.assertEqual(
            {path.name for path in (self.folder / deep).iterdir()}, {"in", "a.jpg", "a.json", "web"}
        )
        self.report_of("stitch", "--project", self.folder / deep / "a.json", "-o", self.result)
        self.assert_is_expected(self.result)

    def test_an_input_is_not_replaced_under_another_spelling(self):
        photo = min(self.named.iterdir())
        before = photo.read_bytes()
        failed = self.start(
            "stitch", JAPANESE, "-o", on_drive(photo).upper(), "--force", stderr=subprocess.PIPE
        )
        self.assertIn("also an input", failed.stderr.read().decode())
        self.assertEqual(photo.read_bytes(), before)

    def test_outputs_that_differ_only_in_case_are_refused(self):
        stitch = "stitch", JAPANESE, "-o", "Été.jpg"
        for others in (["--report", "éTÉ.JPG"], ["--save-project", "p.json", "--report", "P.json"]):
            self.assert_refuses("two outputs name the same file", *stitch, *others)
        for report in ("WEB", "WEB\\INDEX.HTML"):
            self.assert_refuses("needs this name too", *stitch, "--web", "web", "--report", report)
        (self.folder / "scans").mkdir()
        shutil.copy(self.views[0], self.folder / "scans/жук.jpg")
        binarize = "binarize", "scans", "-o", "out"
        self.assert_refuses("two outputs name the same file", *binarize, "--report", "OUT\\ЖУК.PNG")
        tool("convert", self.views[0], self.folder / "scans/Жук.png")
        self.assert_refuses("two outputs name the same file", *binarize)

    def test_a_folder_of_results_is_known_in_any_case(self):
        stitch = "stitch", JAPANESE, "--width", "200", "--web", "web"
        (self.folder / "web").mkdir()
        page = self.folder / "web/INDEX.HTML"
        page.write_text("another's")
        self.assert_refuses("pixmoor did not write", *stitch)
        page.unlink()
        self.use(*self.command, *stitch)
        page.with_name("index.html").rename(page)
        self.use(*self.command, *stitch)
        self.assertIn("index.html", [path.name.lower() for path in page.parent.iterdir()])

    def test_names_that_windows_forbids_are_refused_before_the_work(self):
        # Wine maps the other reserved names to real devices. The library's tests check those.
        for name in ("nul.jpg", "a?.jpg", "a|b.jpg"):
            self.assert_refuses(f"{name}: cannot write it: Windows", "stitch", JAPANESE, "-o", name)
        self.assert_refuses("Windows allows none", "stitch", JAPANESE, "--web", "a|b")
        self.assert_refuses("Windows allows none", "binarize", JAPANESE, "-o", "a|b")
        self.assertIn("cpu:0", self.use(*self.command, "devices", "--report", "NUL"))

    def test_hidden_files_are_left_out(self):
        (self.named / "Thumbs.db").write_bytes(b"no photo")
        shutil.copy(min(self.photos.glob("*.jpg")), self.named / "copy.jpg")
        self.hide(self.named / "Thumbs.db", self.named / "copy.jpg")
        for photos in (JAPANESE, f"{JAPANESE}\\*"):
            self.use(*self.command, "stitch", photos, "-o", "a.jpg", "--width", "200", "--report", "r.json")
            self.assertNotIn("copy.jpg", (self.folder / "r.json").read_text())
        (self.ball / "cut.dcm").write_bytes(b"")
        self.hide(self.ball / "cut.dcm")
        self.use(*self.command, "dicom", "info", "ball")

    def test_a_project_names_photos_as_their_folder_does(self):
        self.named = self.named.rename(self.folder / "Trip")
        typed = [f"tRIP\\{photo.name.swapcase()}" for photo in sorted(self.named.glob("*.jpg"))]
        self.use(*self.command, "stitch", *typed, "-o", "a.jpg", "--width", "200", "--save-project", "p.json")
        self.assertIn(f'"Trip/{min(self.named.glob("*.jpg")).name}"', (self.folder / "p.json").read_text())
        self.report_of("stitch", "--project", self.folder / "p.json", "-o", self.result)

    def test_a_quoted_folder_may_end_in_a_backslash(self):
        self.named.rename(self.folder / "ph oto")
        (self.folder / "run.bat").write_text(
            r'@"%PROGRAM%" stitch "ph oto\" -o "q r.jpg" --width 200 --web "w b\"'
        )
        self.use("wine", "cmd", "/c", "run.bat", PROGRAM=on_drive(self.command[1]))
        self.assertTrue((self.folder / "q r.jpg").exists() and (self.folder / "w b/index.html").exists())

    def test_a_slash_and_a_question_mark_show_the_help(self):
        self.assertEqual(self.use(*self.command, "/?"), self.use(*self.command, "--help"))
        self.assertIn("--projection", self.use(*self.command, "stitch", "/?"))

    def test_advice_names_no_package_of_debian(self):
        left_out = shutil.ignore_patterns("avcodec*", "dicom*", "exr*", "libheif*", "viewer*")
        broken = shutil.copytree(self.unpacked, self.folder / "broken", ignore=left_out)
        command = "wine", broken / "pixmoor.exe"
        tool("heif-enc", "-o", self.folder / "a.heic", self.views[0])
        again = "; unpack or install pixmoor's package again"
        for arguments in (
            ["dicom", "info", "ball"],
            ["compare", "a.heic", "a.heic"],
            ["stitch", JAPANESE, "-o", "a.exr"],
            ["video", "stitch", "a.mp4", "b.mp4", "-o", "c.mp4"],
        ):
            self.assert_refuses(again, *arguments, command=command)
        self.assert_refuses(again, "edit", JAPANESE, command=command, status=4)
        self.clean["WINEDLLOVERRIDES"] += ";vulkan-1,opencl="
        self.assert_refuses("install your GPU's driver", "edit", JAPANESE, status=4)
        for library in ("vulkan-1", "OpenCL"):
            self.assertRegex(
                self.use(*self.command, "devices"),
                rf"(?m){library}.dll was not found; install your GPU's driver$",
            )

    def test_what_ffmpeg_lacks_is_named(self):
        clips = [on_drive(clip) for clip in self.film_two_views(rate=10, frames=6)]
        listener = socket.socket(type=socket.SOCK_DGRAM)
        self.addCleanup(listener.close)
        listener.bind(("127.0.0.1", 0))
        address = f"srt://127.0.0.1:{listener.getsockname()[1]}"
        for output, part in (("w.webm", "container webm"), (address, "protocol")):
            text = f"this FFmpeg cannot write it, since it lacks the {part}; use .mp4"
            self.assert_refuses(text, "video", "stitch", *clips, "-o", output)

    def test_formats_dicom_and_windows(self):
        self.assert_reads_every_format(*self.command)
        series = self.ball.rename(self.folder / "患者")
        shutil.make_archive(series, "zip", series)
        for source in ("患者", "患者.zip"):
            self.use(*self.command, "view", source, "--offscreen", "1", "--screenshot", "view.png", "--force")
        self.use(*self.command, "edit", JAPANESE, "--offscreen", "1", "--screenshot", "edit.png")
        self.use(*self.command, "stitch", JAPANESE, "-o", "linear.exr")
        self.use(*self.command, "compare", "linear.exr", "linear.exr")

    def test_a_window_opens_and_closes(self):
        viewer = self.start("view", "ball", "--screenshot", "view.png")
        window = tool(
            "xdotool", "search", "--sync", "--onlyvisible", "--name", "pixmoor", timeout=120
        ).split()[0]
        deadline = time.monotonic() + 120
        while int(tool("import", "-silent", "-window", window, "-format", "%k", "info:")) < 100:
            self.assertLess(time.monotonic(), deadline)
        self.use("wine", "taskkill", "/im", "pixmoor.exe")  # It asks the window to close.
        self.assertEqual(viewer.wait(120), 0)
        self.assertTrue((self.folder / "view.png").exists())

    def frames_in(self, video):
        entries = ["-show_entries", "stream=codec_name,nb_read_frames", "-of", "csv=p=0"]
        return tool("ffprobe", "-count_frames", *entries, video).strip()

    def test_video_files_and_standard_streams(self):
        first, second = self.film_two_views(rate=10, frames=6)
        tool("ffmpeg", "-i", second, self.folder / "右@2x.mp4")
        arguments = ["video", "stitch", "-", on_drive(self.folder / "右@2x.mp4"), "-o"]
        for output in ("動画.mp4", "-"):
            process = self.start(*arguments, output, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            (self.folder / "piped.y4m").write_bytes(process.communicate(first.read_bytes())[0])
            self.assertEqual(process.returncode, 0)
        self.assertEqual(self.frames_in(self.folder / "動画.mp4"), "h264,6")
        self.assertEqual(self.frames_in(self.folder / "piped.y4m"), "rawvideo,6")

    def test_ctrl_c_finishes_a_recording(self):
        clips = map(on_drive, self.film_two_views(rate=10, frames=600))
        leader, follower = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
        process = self.start("video", "stitch", *clips, "--realtime", "-o", "a.mp4", **streams)
        os.close(follower)
        self.addCleanup(os.close, leader)
        deadline = time.monotonic() + 120
        while not any(path.stat().st_size > 5000 for path in self.folder.glob("a.partial.mp4")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 0)
        self.assertIn(int(self.frames_in(self.folder / "a.mp4").split(",")[1]), range(1, 600))
        self.assertEqual(list(self.folder.glob("*.partial.*")), [])

    def test_the_library_tests_pass_on_the_cpu_and_on_vulkan(self):
        # Beside the zip's files, they load its modules. GoogleTest restarts itself only by an ASCII path.
        plain = shutil.copytree(self.unpacked, self.folder / "plain")
        tests = shutil.copy(ROOT / "build-windows/bin/pixmoor_tests.exe", plain)
        filtered = ["--gtest_brief=1", f"--gtest_filter=*:-{os.environ['PIXMOOR_SLOW_TESTS']}"]
        tests = subprocess.run(
            ["wine", tests, *filtered], env=self.clean | {"PIXMOOR_TEST_DEVICES": "cpu,vulkan"}, check=False
        )
        self.assertEqual(tests.returncode, 0)


class Wheel(WineTest):
    def test_python_stitches_with_the_cameras_that_linux_finds(self):
        wheel = built_package("*-win_amd64.whl")
        python = "wine", os.environ["PIXMOOR_WINDOWS_PYTHON"]
        version = self.use(*python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])").strip()
        target = ["--platform", "win_amd64", "--python-version", version, "--only-binary", ":all:"]
        tool(sys.executable, "-m", "pip", "install", *target, "--target", self.folder / "部品", wheel)
        # NumPy calls functions that Wine's own C library lacks.
        self.clean["WINEDLLOVERRIDES"] += ";ucrtbase=n,b"
        self.clean["PYTHONPATH"] = on_drive(self.folder / "部品")
        self.assert_same_cameras(
            json.loads(self.use(*python, "-c", PYTHON_PROGRAM, JAPANESE, self.result.name))
        )
        self.assert_is_expected(self.result)
        self.use(*python, "-m", "pixmoor", "stitch", f"{JAPANESE}\\*", "-o", self.result.name)
        self.assert_is_expected(self.result)
        self.use(*python, "-m", "pixmoor", "view", "ball", "--offscreen", "1")
        quoted = [*python, "-m", "pixmoor", "stitch", 'ph oto" -o q.jpg']
        self.assertIn(
            b"closing quote", subprocess.run(quoted, env=self.clean, capture_output=True, check=False).stderr
        )
        for name in ("one/Жук.jpg", "two/жук.jpg", "set/shown.jpg", "set/hidden.jpg"):
            (self.folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(self.views[0], self.folder / name)
        self.hide(self.folder / "set/hidden.jpg")
        self.assertEqual(self.use(*python, "-c", BATCH_PROGRAM).split(), ["failed", "done", "failed"])


class NuGet(WineTest):
    """The tests of C# are only built, since under Wine 8 .NET crashes after it has caught an exception."""

    def setUp(self):
        super().setUp()
        self.feed = built_package("*.nupkg").parent

    def run_on_windows(self, program, *arguments):
        # Wine 8 lacks what .NET needs for cultures. The search for a GPU throws C++ exceptions inside .NET.
        settings = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_ROOT": "", "PIXMOOR_DEVICE": "auto"}
        return self.use("wine", os.environ["PIXMOOR_WINDOWS_DOTNET"], *program, *arguments, **settings)

    def test_dotnet_stitches_with_the_cameras_that_linux_finds(self):
        program = self.publish(self.feed, "dotnet", DOTNET_PROGRAM)
        arguments = JAPANESE, self.result.name
        for printed in (
            self.use(program, *arguments),
            self.run_on_windows([on_drive(f"{program}.dll")], *arguments),
        ):
            self.assert_same_cameras([list(map(float, line.split())) for line in printed.splitlines()])
        self.assert_is_expected(self.result)

    def test_a_framework_project_gets_the_native_files(self):
        tests = [test.read_text() for test in sorted(ROOT.glob("bindings/dotnet/tests/*.cs"))]
        (self.folder / "Directory.Build.props").write_text(FRAMEWORK_FROM_MONO)
        program = self.publish(self.feed, "dotnet", *tests, framework="net472", options=["-p:OS=Windows_NT"])
        for folder in (program.parent, next(self.folder.glob("project/bin/*/net472"))):
            self.assertLessEqual({"pixmoor.dll", "libexif-12.dll"}, {file.name for file in folder.iterdir()})
            self.assertEqual(list(folder.glob("*.so")), [])


if __name__ == "__main__":
    unittest.main()
