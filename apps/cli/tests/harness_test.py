"""What the tests of the command share."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PIXMOOR = Path(os.environ["PIXMOOR_BUILD_DIR"]).resolve() / "bin/pixmoor"


def pixmoor(*arguments, device="cpu", variables=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = {**os.environ, "PIXMOOR_DEVICE": device, "PIXMOOR_CHECK_MEMORY": "0", **dict(variables)}
    command = [PIXMOOR, *map(str, arguments)]
    return subprocess.run(command, env=environment, errors="replace", check=False, **options)


def released_samples():
    """The folder of files that releases saved, beside the real data."""
    folder = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent")).parent / "released"
    if not folder.exists():
        raise unittest.SkipTest("the released samples are absent")
    return folder


def png_size(path):
    return struct.unpack(">II", path.read_bytes()[16:24])


def tool(*command, **options):
    """Runs another program, and returns what it printed."""
    result = subprocess.run(
        list(map(str, command)), capture_output=True, errors="replace", check=False, **options
    )
    assert result.returncode == 0, result.stderr or result.stdout
    return result.stdout


def tag_rotation(video, anticlockwise):
    """Tells players to turn a video. FFmpeg's option for that differs between its versions."""
    tool("exiftool", "-overwrite_original", f"-Rotation={-anticlockwise % 360}", video)
    return video


class FolderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.output = self.folder / "out.png"

    def report_of(self, *arguments):
        path = self.folder / "report.json"
        result = pixmoor(*arguments, "--report", path)
        self.assertEqual(result.returncode, 0, result.stderr)
        report = json.loads(path.read_text())
        self.assertEqual((report["version"], report["device"], report["guarded_blocks"]), (1, "cpu:0", 0))
        self.assertEqual(set(report["transfers"]), {"to_device_bytes", "to_host_bytes", "host_waits"})
        self.assertTrue(report["timings_ms"] and report["peak_device_bytes"] >= 0)
        return report

    def assert_fails(self, status, text, *arguments, **options):
        self.output.write_bytes(b"earlier")
        before = set(self.folder.iterdir())
        result = pixmoor("--quiet", *arguments, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(text, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertEqual(self.output.read_bytes(), b"earlier")
        self.assertEqual(set(self.folder.iterdir()), before)


class CommandTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.demo = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.demo)
        pixmoor("demo", "-o", cls.demo, "--report", cls.demo / "report.json").check_returncode()
        cls.views = sorted((cls.demo / "views").iterdir())

    @classmethod
    def film_two_views(cls, rate, frames):
        clips = [cls.demo / f"camera {number}.y4m" for number in (1, 2)]
        for view, clip in zip(cls.views, clips, strict=False):
            options = ["-vf", "scale=400:300:out_range=tv", "-frames:v", frames, "-pix_fmt", "yuv420p"]
            tool("ffmpeg", "-nostdin", "-y", "-loop", 1, "-r", rate, "-i", view, *options, clip)
        return clips
