"""The wheel and the archive for any Linux, and pip's build from git. .ci/platforms runs these."""

import os
import re
import sys
import tarfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from package_test import ROOT, PackageTest, built_package, tool

# manylinux_2_28 lets a wheel count on these. A module may also need what it is the module for.
OF_EVERY_LINUX = {"ld-linux-x86-64", "libc", "libm", "libdl", "librt", "libpthread", "libgcc_s"}
OF_MODULES = {"viewer": "libvulkan", "ffmpeg": "lib(av|sw)"}
OF_CODECS = re.compile(r" (?:jpeg_|png_|inflate|crc32|ZSTD_|lzma_|libdeflate_|lerc_|TIFF|WebP|cms|opj_)\w*")


class Linux(PackageTest):
    def assert_portable(self, folder):
        files = [path for path in folder.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
        self.assertGreater(len(files), 10)
        for file in files:
            dynamic = tool("readelf", "--dynamic", "--version-info", file)
            needed = set(re.findall(r"Shared library: \[(.*?)\.so", dynamic))
            outside = needed - OF_EVERY_LINUX - {other.name.split(".")[0] for other in files}
            allowed = next(
                (names for module, names in OF_MODULES.items() if file.name.startswith(module)), "$"
            )
            self.assertEqual([name for name in outside if not re.match(allowed, name)], [], file)
            self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic))), 28, file)
            self.assertLessEqual(max(map(int, re.findall(r"Name: GCC_(\d+)", dynamic)), default=0), 7, file)
            self.assertNotRegex(dynamic, r"path: \[(.*:)?/", file)
            # The system's codecs would bind to these when FFmpeg loads.
            exported = tool("nm", "--dynamic", "--defined-only", file)
            self.assertEqual(OF_CODECS.findall(exported), [], file)

    def unpack(self):
        with tarfile.open(built_package("*-linux-x64.tar.gz")) as archive:
            archive.extractall(self.folder / "any where")
        return next((self.folder / "any where").iterdir())

    def test_wheel(self):
        wheel = built_package("*-manylinux_2_28_x86_64.whl")
        self.assertLess(wheel.stat().st_size, 40e6)
        self.assert_portable(self.install_with_pip(wheel))

    def test_archive(self):
        folder = self.unpack()
        self.assert_portable(folder)
        self.assert_has_notices(folder)
        link = self.folder / "link"
        link.symlink_to(folder / "bin/pixmoor")
        self.assert_stitches(link, "stitch", self.photos, "-o")
        self.assert_reads_every_format(link)
        self.use(link, "view", self.ball, "--offscreen", "1")

    def test_video_uses_whichever_ffmpeg_is_installed(self):
        command = self.unpack() / "bin/pixmoor"
        clips = []
        for clip in self.film_two_views(rate=10, frames=6):
            clips.append(self.folder / f"{clip.stem}.mp4")
            tool("ffmpeg", "-i", clip, "-f", "lavfi", "-i", "sine", "-t", 0.6, clips[-1])
        installations = os.environ["PIXMOOR_TEST_FFMPEGS"].split(":")
        for installation in map(Path, installations):
            with self.subTest(installation.name):
                output = self.folder / f"{installation.name}.mp4"
                loader = {"LD_LIBRARY_PATH": f"{installation}/lib", "LD_DEBUG": "libs"}
                log = self.folder / f"{installation.name}-log"
                self.use(command, "video", "stitch", *clips, "-o", output, LD_DEBUG_OUTPUT=str(log), **loader)
                loaded = "".join(path.read_text() for path in self.folder.glob(f"{log.name}.*"))
                self.assertIn(f"calling init: {installation}/lib/libavformat", loaded)
                fields = "stream=codec_name,nb_read_frames"
                found = tool("ffprobe", "-count_frames", "-show_entries", fields, "-of", "csv=p=0", output)
                self.assertRegex(found, r"h264,6\naac,\d\d")

    def test_git_url(self):
        # These let it reuse what the other builds have compiled.
        caching = {"TMPDIR": str(self.folder), "CCACHE_BASEDIR": str(self.folder), "CXX": "c++"}
        self.install_with_pip(f"git+{ROOT.as_uri()}", PIXMOOR_WARNINGS_AS_ERRORS="ON", **caching)


if __name__ == "__main__":
    unittest.main()
