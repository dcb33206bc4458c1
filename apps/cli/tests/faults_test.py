"""Full disks, read-only folders, signals, and processes that run at once."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dicom_writer_test import write_ball
from harness_test import PIXMOOR, CommandTest, pixmoor


def obey_permissions():
    """Even as root."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions)


def has_file_in(process, folder):
    with contextlib.suppress(OSError):
        return any(fd.readlink().parent == folder for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


class Faults(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.clips = cls.film_two_views(rate=25, frames=3)
        cls.ball = write_ball(cls.demo / "ball")

    def each_writer(self):
        """Sets the output, and yields a command that writes it."""
        pair = self.views[:2]
        for extension, *command in [
            *((extension, "stitch", *pair, "-o") for extension in ("jpg", "png", "tif")),
            ("json", "stitch", *pair, "-o", self.demo / "other.jpg", "--save-project"),
            ("png", "match", *pair, "-o"),
            ("json", "match", *pair, "--report"),
            ("json", "video", "calibrate", *self.clips, "-o"),
            ("y4m", "video", "stitch", *self.clips, "-o"),
            ("png", "dicom", "render", self.ball, "-o"),
            *((extension, "dicom", "export", self.ball, "-o") for extension in ("npy", "nii.gz")),
            *((extension, "binarize", pair[0], "-o") for extension in ("png", "tif")),
        ]:
            self.output = self.folder / f"out.{extension}"
            self.output.write_bytes(b"earlier")
            yield [*command, self.output]

    def test_a_full_disk_keeps_the_earlier_output(self):
        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

        for command in self.each_writer():
            with self.subTest(command[0], output=self.output.name):
                self.assert_fails(4, "cannot write it", *command, preexec_fn=fill_disk)

    def test_a_read_only_folder_is_named(self):
        for command in self.each_writer():
            with self.subTest(command[0], output=self.output.name):
                self.folder.chmod(0o555)
                self.assert_fails(2, self.output.name, *command, preexec_fn=obey_permissions)
            self.folder.chmod(0o755)

    def test_a_new_output_keeps_the_earlier_ones_permissions(self):
        for command in self.each_writer():
            with self.subTest(command[0], output=self.output.name):
                self.output.chmod(0o600)
                pixmoor(*command).check_returncode()
                self.assertGreater(self.output.stat().st_size, 200)
                self.assertEqual(self.output.stat().st_mode & 0o777, 0o600)

    def test_an_input_is_not_written_over_by_another_name(self):
        photo, clip, cut = self.views[0], self.clips[0], self.ball / "3"
        for source, extension, *command in [
            (photo, "jpg", "stitch", *self.views[:2], "-o"),
            (photo, "json", "stitch", *self.views[:2], "-o", self.output, "--report"),
            (photo, "html", "stitch", *self.views[:2], "-o", self.output, "--html"),
            (photo, "png", "match", *self.views[:2], "-o"),
            (photo, "png", "binarize", photo, "-o"),
            (clip, "json", "video", "calibrate", *self.clips, "-o"),
            (clip, "y4m", "video", "stitch", *self.clips, "-o"),
            (cut, "png", "dicom", "render", self.ball, "-o"),
            (cut, "npy", "dicom", "export", self.ball, "-o"),
        ]:
            link = self.folder / f"link.{extension}"
            link.symlink_to(source)
            with self.subTest(command[0], output=link.name):
                self.assert_fails(2, "also an input", *command, link)
            link.unlink()

    def signal_while_writing(self, number, *command, is_writing=has_file_in, **options):
        self.output.write_bytes(b"earlier")
        arguments = [PIXMOOR, *command, "-o", self.output, "--quiet", "--device", "cpu"]
        with subprocess.Popen(arguments, **options) as process:
            while process.poll() is None and not is_writing(process, self.folder.resolve()):
                time.sleep(0.002)
            process.send_signal(number)
        self.assertEqual(process.returncode, -number)
        self.assertEqual(self.output.read_bytes(), b"earlier")

    def test_a_signal_keeps_the_earlier_panorama(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            for extension in ("jpg", "png", "tif"):
                self.output = self.folder / f"out.{extension}"
                self.signal_while_writing(
                    number,
                    *("stitch", *self.views[:2], "--width", "20000"),
                    # A shell has its background jobs ignore it.
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                )

    def test_a_kill_keeps_the_earlier_video_and_leaves_the_new_in_sight(self):
        """The other camera ends before calibration has all the frames that it wants."""
        self.output = self.folder / "out.y4m"
        endless = [
            "ffmpeg",
            "-v",
            "quiet",
            "-stream_loop",
            "-1",
            "-i",
            self.clips[0],
            "-f",
            "yuv4mpegpipe",
            "-",
        ]
        with subprocess.Popen(endless, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as camera:
            self.signal_while_writing(
                signal.SIGKILL,
                *("video", "stitch", "-", self.clips[1]),
                # The earlier output is read before recording starts, so an open file proves nothing.
                is_writing=lambda _, folder: (folder / "out.partial.y4m").exists(),
                stdin=camera.stdout,
            )
            camera.kill()
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["out.partial.y4m", "out.y4m"])

    def test_processes_fill_one_kernel_cache_at_once(self):
        for device in ("opencl", "vulkan"):
            cache = self.folder / device

            def binarize(name, device=device, cache=cache):
                output = self.folder / f"{name}.png"
                variables = {"PIXMOOR_CACHE_DIR": str(cache)}
                result = pixmoor("binarize", self.views[0], "-o", output, device=device, variables=variables)
                self.assertEqual(result.returncode, 0, result.stderr)
                return output.read_bytes()

            with ThreadPoolExecutor(3) as pool:
                results = set(pool.map(binarize, range(3)))
            self.assertEqual(results, {binarize("from the cache")})
            names = [name for _, _, files in os.walk(cache) for name in files]
            self.assertTrue(names and not any(name.endswith(".tmp") for name in names), names)


if __name__ == "__main__":
    unittest.main()
