"""Installs the build, then builds and runs the examples against it as another project would."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "apps/cli"))
from dicom_writer_test import write_ball

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


class Installation(unittest.TestCase):
    def run_command(self, *command):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_examples_build_and_run_against_the_installed_package(self):
        with tempfile.TemporaryDirectory() as folder:
            prefix, build, demo = (Path(folder, name) for name in ("prefix", "build", "demo"))
            self.run_command("cmake", "--install", os.environ["PIXMOOR_BUILD_DIR"], "--prefix", prefix)
            options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"]
            self.run_command("cmake", "-GNinja", "-S", EXAMPLES, "-B", build, *options)
            self.run_command("cmake", "--build", build)
            self.run_command(prefix / "bin/pixmoor", "demo", "-o", demo)

            self.run_command(build / "stitch_folder", demo / "views", demo / "again.jpg")
            self.assertEqual((demo / "again.jpg").read_bytes(), (demo / "panorama.jpg").read_bytes())
            views = sorted((demo / "views").iterdir())
            self.assertGreater(int(self.run_command(build / "match_pair", *views[:2]).split()[0]), 100)
            small = Path(folder, "small.png")
            self.run_command(prefix / "bin/pixmoor", "stitch", *views[:2], "--width", "300", "-o", small)
            for example in ("own_opencl_kernel", "opencv_mat"):
                self.assertGreater(int(self.run_command(build / example, small).split()[0]), 20, example)
            self.assertGreater(
                int(self.run_command(build / "stitch_frames", small, *views[:2]).split()[0]), 900
            )
            # The installed command finds its FFmpeg module.
            self.run_command(
                prefix / "bin/pixmoor", "video", "calibrate", *views[:2], "-o", demo / "rig.json"
            )
            # So do the library and the command, for DICOM and the viewer.
            ball = write_ball(Path(folder, "ball"))
            self.assertIn("mean value", self.run_command(build / "edit_slices", ball, small))
            self.run_command(prefix / "bin/pixmoor", "view", ball, "--offscreen", "1")
            # The library's exceptions are caught across its boundary.
            refused = subprocess.run([build / "match_pair", "no", "no"], capture_output=True, check=False)
            self.assertEqual(refused.returncode, 1)


if __name__ == "__main__":
    unittest.main()
