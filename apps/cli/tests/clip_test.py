"""`pixmoor stitch` on a panning video, which FFmpeg films from the demo's panorama."""

import unittest

from harness_test import CommandTest, pixmoor, png_size, tag_rotation, tool


def ffmpeg(*arguments):
    return tool("ffmpeg", "-nostdin", "-v", "error", "-y", *arguments)


class ClipTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.clip = cls.demo / "pan.y4m"
        pan = "scale=800:600:out_range=tv,crop=400:300:n*16:200"
        ffmpeg("-loop", 1, "-i", cls.views[0], "-vf", pan, "-frames:v", 26, "-pix_fmt", "yuv420p", cls.clip)

    def convert(self, name, *options, source=None):
        ffmpeg("-i", source or self.clip, *options, self.folder / name)
        return self.folder / name

    def assert_shows_the_scene(self, clip, *flags):
        """Returns the warnings' codes."""
        report = self.report_of("stitch", clip, "-o", self.output, "--model", "flat", "--crop", *flags)
        width, height = png_size(self.output)
        self.assertAlmostEqual(width, 780, delta=22)
        self.assertAlmostEqual(height, 300, delta=4)
        small = "scale=16:6:flags=area,format=rgb24"
        graph = f"[0]{small}[a];[1]scale=800:600,crop=800:300:0:200,{small}[b];[a][b]psnr=f=-"
        line = ffmpeg("-i", self.output, "-i", self.views[0], "-lavfi", graph, "-f", "null", "-")
        self.assertGreater(float(line.split("psnr_avg:")[1].split()[0]), 32)
        return [warning["code"] for warning in report["warnings"]]

    def test_frames_are_taken_as_a_player_shows_them(self):
        bt709 = [
            "-vf",
            "scale=out_color_matrix=bt709:out_range=full",
            "-colorspace",
            "bt709",
            "-color_range",
            "pc",
        ]
        for name, options in {
            "sound.mp4": ["-f", "lavfi", "-i", "sine=d=1"],
            "anamorphic.mp4": ["-vf", "scale=300:300,setsar=4/3"],
            "tagged.mkv": bt709,
            "deep.mkv": ["-pix_fmt", "yuv422p10le", "-c:v", "ffv1"],
            "packed.avi": ["-pix_fmt", "yuyv422", "-c:v", "rawvideo"],
            "interlaced.y4m": ["-vf", "tpad=4:4:clone:clone,interlace=lowpass=off"],
        }.items():
            with self.subTest(name):
                self.assertEqual(self.assert_shows_the_scene(self.convert(name, *options)), [])

    def test_a_phone_on_its_side_gives_an_upright_panorama(self):
        for tag, turn in (90, "clock"), (270, "cclock"):
            stored = self.convert("stored.mp4", "-vf", f"transpose={turn}")
            self.assert_shows_the_scene(tag_rotation(stored, tag))

    def test_hdr_is_converted(self):
        graph = "format=gbrp,zscale=tin=iec61966-2-1:pin=709:t=smpte2084:p=2020:m=2020_ncl:r=tv:npl=203"
        clip = self.convert("pq.mkv", "-vf", f"{graph},format=yuv420p10le", "-c:v", "ffv1")
        self.assertEqual(self.assert_shows_the_scene(clip), ["hdr_video"])

    def test_one_mask_hides_a_logo_in_every_frame(self):
        box = "drawbox=150:60:60:180:{}:fill"
        clip = self.convert("logo.mp4", "-vf", box.format("red"))
        (self.folder / "masks").mkdir()
        mask = "color=white:400x300,drawbox=146:56:68:188:black:fill"
        ffmpeg("-f", "lavfi", "-i", mask, "-frames:v", 1, self.folder / "masks/logo.png")
        self.assert_shows_the_scene(clip, "--masks", self.folder / "masks")

    def test_refusals(self):
        command = ["stitch", self.clip, "-o", self.output]
        self.assert_fails(
            2, "cannot be used with --save-project", *command, "--save-project", self.folder / "p.json"
        )
        self.assert_fails(2, "a video must be the only input", *command, self.views[0])
        before = self.clip.read_bytes()
        self.assertEqual(pixmoor(*command, "--report", self.clip, "--force").returncode, 2)
        self.assertEqual(self.clip.read_bytes(), before)
        still = self.convert("still.mp4", "-vf", "loop=9:1", "-frames:v", 9)
        self.assert_fails(3, "still.mp4: the camera does not move", "stitch", still, "-o", self.output)
        still.write_bytes(b"no video")
        self.assert_fails(2, "still.mp4: cannot open it as a video", "stitch", still, "-o", self.output)


if __name__ == "__main__":
    unittest.main()
