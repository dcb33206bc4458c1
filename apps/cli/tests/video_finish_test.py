"""360-degree cameras, HDR, masks and the view of `pixmoor video`, with FFmpeg's programs as the judges."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from harness_test import CommandTest, pixmoor, tag_rotation
from video_test import ffmpeg, psnr, streams_of

LOSSLESS = ("-c:v", "libx264", "-preset", "ultrafast", "-qp", 0)
TO_HDR = "zscale=tin=709:pin=709:min=170m:t={}:p=2020:m=2020_ncl:r=tv:npl=203,format=yuv420p10le"


def projections_of(path):
    return [
        tags["projection"] for tags in streams_of(path)[0].get("side_data_list", []) if "projection" in tags
    ]


def first_frame(path, form="rgb24"):
    command = ["ffmpeg", "-v", "error", "-i", path, "-frames:v", "1", "-pix_fmt", form, "-f", "rawvideo", "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def black_share(path):
    lumas = first_frame(path, "gray")
    return lumas.count(0) / len(lumas)


def red_pixels(path):
    rgb = first_frame(path)
    return sum(red > 180 and green < 70 for red, green in zip(rgb[::3], rgb[1::3], strict=True))


def codes_in(report):
    return sorted({warning["code"] for warning in report["warnings"]})


class FinishTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.clips = cls.film_two_views(10, 4)

    def setUp(self):
        super().setUp()
        self.output = self.folder / "out.y4m"

    def stitch(self, *arguments, name="out.y4m"):
        return self.report_of("video", "stitch", *arguments, "-o", self.folder / name)

    def converted(self, extension, *options):
        paths = [self.folder / f"{i}{extension}" for i in range(2)]
        for clip, path in zip(self.clips, paths, strict=True):
            ffmpeg("-i", clip, *options, path)
        return paths

    def film_sphere(self, name, stack):
        """Two fisheyes of 200 degrees, back to back, on black."""
        source = ["-loop", 1, "-r", 10, "-i", self.demo / "panorama.jpg"]
        inside = "'if(lt(hypot(X-299.5,Y-299.5),299),p(X,Y),{})'"
        rim = "geq=" + ":".join(inside.format(black) for black in (16, 128, 128))
        front, back = (
            f"v360=e:fisheye:h_fov=200:v_fov=200:yaw={yaw}:w=600:h=600,format=yuv444p,{rim},format=yuv420p"
            for yaw in (0, 180)
        )
        graph = f"crop=iw*0.8:ih*0.7,scale=2000:1000,setsar=1,split[a][b];[a]{front}[c];[b]{back}[d]{stack}"
        tracks = [] if stack else ["-map", "[c]", "-map", "[d]"]
        ffmpeg(*source, "-filter_complex", graph, *tracks, "-t", 0.3, *LOSSLESS, self.folder / name)
        return self.folder / name

    def test_a_360_degree_camera_gives_a_tagged_sphere(self):
        for name, stack in (
            ("beside.mp4", ";[c][d]hstack"),
            ("above.mkv", ";[c][d]vstack"),
            ("tracks.mov", ""),
        ):
            with self.subTest(name):
                clip = self.film_sphere(name, stack)
                rig = self.folder / "rig.json"
                report = self.report_of("video", "calibrate", clip, "-o", rig)
                self.assertEqual([image["index"] for image in report["images"]], [0, 0 if stack else 1])
                for image in report["images"]:
                    self.assertAlmostEqual(image["focal_px"], 300 / 1.7453, delta=4)
                report = self.stitch(clip, "--rig", rig, name="sphere.mp4")
                self.assertEqual((report["width"], report["frames"]), (2 * report["height"], 3))
                self.assertEqual(projections_of(self.folder / "sphere.mp4"), ["equirectangular"])
                self.assertEqual(json.loads(rig.read_text())["version"], 2)

    def test_a_real_360_degree_frame_leaves_no_hole(self):
        still = Path(os.environ.get("PIXMOOR_TEST_DATA", "")) / "difficult/gear360/extract.jpg"
        if not still.exists():
            self.skipTest("$PIXMOOR_TEST_DATA has no difficult/gear360")
        clip, lifted, rig = self.folder / "gear.mp4", self.folder / "lifted.y4m", self.folder / "rig.json"
        ffmpeg("-loop", 1, "-i", still, "-pix_fmt", "yuv420p", "-frames:v", 3, *LOSSLESS, clip)
        self.report_of("video", "calibrate", clip, "-o", rig)
        # With its shadows lifted, only a hole can be black.
        ffmpeg("-i", clip, "-vf", "lutyuv=y=60+0.7*val", lifted)
        report = self.stitch(lifted, "--rig", rig)
        self.assertEqual((report["width"], black_share(self.output)), (2 * report["height"], 0))

    def test_one_plain_camera_is_refused(self):
        self.assert_fails(
            2, "gives two discs, or two tracks", "video", "stitch", self.clips[0], "-o", self.output
        )

    def test_hdr_goes_through_or_is_tone_mapped(self):
        rig = self.folder / "rig.json"
        self.report_of("video", "calibrate", *self.clips, "-o", rig)
        self.stitch(*self.clips, "--rig", rig, name="standard.y4m")
        for curve in "arib-std-b67", "smpte2084":
            with self.subTest(curve):
                inputs = self.converted(".mp4", "-vf", TO_HDR.format(curve), *LOSSLESS)
                report = self.stitch(*inputs, name="hdr.mp4")
                tags = streams_of(self.folder / "hdr.mp4")[0]
                self.assertEqual(
                    [tags[key] for key in ("pix_fmt", "color_transfer", "color_primaries", "color_space")],
                    ["yuv420p10le", curve, "bt2020", "bt2020nc"],
                )
                self.assertEqual((report["bit_depth"], codes_in(report)), (10, []))
                report = self.stitch(*inputs, "--bit-depth", 8, name="mapped.mp4")
                self.assertEqual((report["bit_depth"], codes_in(report)), (8, ["hdr_video"]))
                self.assertEqual(streams_of(self.folder / "mapped.mp4")[0]["color_transfer"], "bt709")
        # PQ holds the original's light exactly, so only the compressed highlights differ.
        self.stitch(*inputs, "--rig", rig)
        self.assertGreater(psnr(self.output, self.folder / "standard.y4m"), 35)

    def test_ten_bits_on_request(self):
        self.assertEqual(self.stitch(*self.clips, "--bit-depth", 10)["bit_depth"], 10)
        self.assertEqual(streams_of(self.output)[0]["pix_fmt"], "yuv420p10le")

    def test_the_view(self):
        whole = self.stitch(*self.clips)
        self.assertGreater(black_share(self.output), 0.02)
        cropped = self.stitch(*self.clips, "--crop")
        self.assertEqual(black_share(self.output), 0)
        steadied = self.stitch(*self.clips, "--crop", "--steady")
        self.assertTrue(0.6 * whole["height"] < steadied["height"] < cropped["height"] < whole["height"])
        report = self.stitch(*self.clips, "--fov", "30x30", "--yaw", 5, "--width", 200)
        self.assertEqual((report["width"], report["height"], black_share(self.output)), (200, 200, 0))

    def test_a_view_that_needs_a_turning_rig_gets_one(self):
        inputs = [self.folder / f"{i}.y4m" for i in range(2)]
        for left, path in zip((0, 100), inputs, strict=True):
            ffmpeg("-i", self.clips[0], "-vf", f"crop=300:300:{left}:0", path)
        rig = self.folder / "rig.json"
        self.assertEqual(self.report_of("video", "calibrate", *inputs, "-o", rig)["model"], "flat")
        self.assertEqual(self.stitch(*inputs, "--steady")["frames"], 4)
        self.assert_fails(
            2, "--model rotation", "video", "stitch", *inputs, "--steady", "--rig", rig, "-o", self.output
        )

    def test_a_mask_is_drawn_on_the_upright_picture(self):
        inputs = self.converted(".mov", "-vf", "drawbox=20:30:90:40:red:fill,transpose=cclock", *LOSSLESS)
        for path in inputs:
            ffmpeg("-i", path, "-c", "copy", path.with_suffix(".mp4"))
        inputs = [tag_rotation(path.with_suffix(".mp4"), 270) for path in inputs]
        masks = self.folder / "masks"
        masks.mkdir()
        command = ["video", "stitch", *inputs, "--masks", masks, "-o", self.output]
        for name in "0.png", "1.png":
            picture = "color=white:400x300,drawbox=18:28:94:44:black:fill"
            ffmpeg("-f", "lavfi", "-i", picture, "-frames:v", 1, masks / name)
        pixmoor(*command).check_returncode()
        self.assertEqual(red_pixels(self.output), 0)
        self.assertLess(black_share(self.output), 0.2)
        ffmpeg("-f", "lavfi", "-i", "color=white:300x400", "-frames:v", 1, masks / "1.png")
        self.assert_fails(2, "1.png: the mask is 300x400", *command)


if __name__ == "__main__":
    unittest.main()
