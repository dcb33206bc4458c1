"""Files that other programs wrote, and ours as other programs read them."""

import json
import math
import os
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness_test import PIXMOOR, CommandTest, pixmoor, png_size, tool

FORMS = {
    "progressive.jpg": ["-interlace", "JPEG"],
    "cmyk.jpg": ["-colorspace", "CMYK", "-quality", 98],
    "interlaced.png": ["-interlace", "PNG"],
    "palette.png": ["+dither", "-colors", 255, "-define", "png:format=png8"],
    "alpha.png": ["-alpha", "set", "-define", "png:color-type=6"],
    "deep.png": ["-define", "png:bit-depth=16"],
    "lzw.tif": ["-compress", "LZW"],
    "tiled.TIFF": ["-define", "tiff:tile-geometry=64x48", "-compress", "Zip"],
    "planes.tif": ["-interlace", "Plane", "-depth", 16, "-define", "tiff:endian=msb"],
    "jpeg.tif": ["-compress", "JPEG", "-colorspace", "YCbCr", "-quality", 98],
    "cmyk.tif": ["-colorspace", "CMYK"],
    "palette.tif": ["+dither", "-colors", 256, "-type", "Palette"],
    "alpha.tif": ["-alpha", "set", "-compress", "RLE"],
    "lossy.webp": ["-quality", 98, "-define", "webp:use-sharp-yuv=true"],
    "plain.bmp": [],
    "deep.ppm": ["-depth", 16],
    "turned.tif": ["-rotate", -90, "-orient", "RightTop"],
}
GREY_FORMS = {
    "grey.jpg": [],
    "grey.png": ["-alpha", "set", "-define", "png:color-type=4", "-define", "png:bit-depth=16"],
    "grey.tif": ["-depth", 16],
    "negative.tif": ["-negate", "-define", "quantum:polarity=min-is-white"],
}


def icc_profile():
    """The least that libpng takes as a profile for RGB displays."""
    header = struct.pack(">I4sI4s4s4s12s4s", 512, b"", 0x02100000, b"mntr", b"RGB ", b"XYZ ", b"", b"acsp")
    d50 = struct.pack(">3I", 0xF6D6, 0x10000, 0xD32D)
    return (header.ljust(68, b"\0") + d50).ljust(132, b"\0") + bytes(range(190)) * 2


class Formats(CommandTest):
    def setUp(self):
        super().setUp()
        self.photo = self.folder / "plain.png"
        tool("convert", self.views[0], "-resize", "301x227!", self.photo)

    def rendered(self, photo, *flags):
        """Passes one photo through, by a project that only it is in."""
        project = self.folder / "one.pto"
        project.write_text('p f0 w301 h227 v60\ni w301 h227 f0 v60 n"absent.png"\n')
        return self.report_of("stitch", photo, "--project", project, "-o", self.output, *flags)

    def assert_shows(self, photo, expected):
        self.rendered(photo)
        error = tool(
            "convert",
            self.output,
            "-alpha",
            "off",
            expected,
            "-metric",
            "RMSE",
            "-compare",
            "-format",
            "%[distortion]",
            "info:",
        )
        self.assertLess(float(error), 0.025, photo.name)

    def test_every_form_gives_the_same_picture(self):
        grey = self.folder / "plain-grey.png"
        tool("convert", self.photo, "-colorspace", "Gray", grey)
        for source, forms in ((self.photo, FORMS), (grey, GREY_FORMS)):
            for name, options in forms.items():
                with self.subTest(name):
                    tool("convert", source, *options, self.folder / name)
                    self.assert_shows(self.folder / name, source)

    def test_heic_of_eight_and_ten_bits(self):
        tool("convert", self.photo, "-define", "png:bit-depth=16", self.folder / "deep.png")
        for source, bits in ((self.photo, 8), (self.folder / "deep.png", 16)):
            tool("heif-enc", "-q", 95, "-b", 10, "-p", "chroma=444", "-o", self.folder / "photo.HEIC", source)
            self.assert_shows(self.folder / "photo.HEIC", self.photo)
            self.assertEqual(self.output.read_bytes()[24], bits)
        cut = self.folder / "cut.heic"
        cut.write_bytes((self.folder / "photo.HEIC").read_bytes()[:3000])
        self.assert_fails(2, "cut.heic", "match", cut, cut)

    def test_names_and_trailing_data_do_not_matter(self):
        tool("convert", self.photo, "-quality", 98, self.folder / "a.jpg")
        odd = self.folder / "фото.png"
        odd.write_bytes((self.folder / "a.jpg").read_bytes() + b"\0\0\0\x18ftypmp42 a motion photo's video")
        self.assert_shows(odd, self.photo)

    def test_a_recent_iphones_heic(self):
        photo = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent"), "heic/iphone-gain-map.heic")
        if not photo.exists():
            self.skipTest("the photo is absent")
        if "too old" in pixmoor("doctor").stdout:
            self.assert_fails(2, "is too old for this file", "compare", photo, self.photo)
            self.skipTest("libheif is too old")
        self.assertGreater(self.report_of("compare", photo, photo)["ssim"], 0.99)

    def test_commands_take_floats(self):
        linear, blurred = self.folder / "linear.tif", self.folder / "blurred.tif"
        floats = [
            "-colorspace",
            "RGB",
            "-depth",
            32,
            "-define",
            "quantum:format=floating-point",
            "-compress",
            "Zip",
        ]
        tool("convert", self.photo, *floats, linear)
        tool("convert", self.photo, "-blur", "0x1", *floats, blurred)
        self.assertGreater(self.report_of("compare", linear, self.photo)["psnr"], 55)
        self.assertGreater(self.report_of("match", linear, self.photo, "-o", self.output)["inliers"], 100)
        for name in ("difference.exr", "difference.png") * 2:  # the second time, they are known as our own
            self.assertLess(self.report_of("compare", linear, blurred, "-o", self.folder / name)["psnr"], 45)
        for scan in (linear, self.photo):
            self.report_of("binarize", scan, "-o", self.folder / f"{scan.stem}-ink.png")
        self.assertGreater(self.report_of("compare", *self.folder.glob("*-ink.png"))["ssim"], 0.9)
        foreign = self.folder / "foreign.exr"
        tool("ffmpeg", "-nostdin", "-i", self.photo, foreign)
        self.assert_fails(2, "pixmoor did not write", "compare", linear, blurred, "-o", foreign)

    def test_a_missing_module_says_what_to_install(self):
        alone = shutil.copy(PIXMOOR, self.folder)
        (self.folder / "a.nef").write_bytes(b"raw")
        result = subprocess.run(
            [alone, "match", "a.nef", self.photo],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, "a.nef: camera raw needs a module.* install libraw-dev")

    def test_sixteen_bits_come_out_as_they_went_in(self):
        deep = self.folder / "deep.tif"
        tool("convert", "-size", "301x227", "gradient:#100020003000-#110021003100", "-depth", 16, deep)
        for name in ("out.png", "out.tif"):
            self.output = self.folder / name
            self.rendered(deep)
            worst = tool(
                "convert",
                self.output,
                "-alpha",
                "off",
                deep,
                "-metric",
                "PAE",
                "-compare",
                "-format",
                "%[distortion]",
                "info:",
            )
            self.assertLess(float(worst) * 65535, 1.5)

    def test_a_mask_file_keeps_every_value_but_zero(self):
        masks = self.folder / "masks"
        masks.mkdir()
        tool(
            "convert",
            "-size",
            "301x227",
            "xc:#010101",
            "-fill",
            "black",
            "-draw",
            "rectangle 0,0 99,226",
            masks / "plain.tif",
        )
        self.rendered(self.photo, "--masks", masks)
        self.assertAlmostEqual(
            float(tool("convert", self.output, "-alpha", "extract", "-format", "%[fx:mean]", "info:")),
            201 / 301,
            3,
        )
        self.rendered(self.photo, "--masks", masks, "--crop")
        self.assertEqual(png_size(self.output), (201, 227))
        tool("convert", "-size", "30x22", "xc:white", masks / "plain.tif")
        self.assert_fails(
            2,
            "the mask is 30x22",
            "stitch",
            self.photo,
            "--project",
            self.folder / "one.pto",
            "--masks",
            masks,
            "-o",
            self.output,
        )

    def test_profile_exif_and_gpano_reach_every_format(self):
        profile = self.folder / "profile.icc"
        profile.write_bytes(icc_profile())
        tags = {"Make": "Acme", "Artist": "Zoë <&>", "Copyright": "2024"}
        photos = [shutil.copy(view, self.folder) for view in self.views[:2]]
        tool(
            "exiftool",
            f"-ICC_Profile<={profile}",
            "-DateTimeOriginal=2024:05:31 18:02:59",
            *(f"-{key}={value}" for key, value in tags.items()),
            *photos,
        )
        for name in ("p.jpg", "p.png", "p.tif"):
            output = self.folder / name
            pixmoor(
                "stitch", *photos, "-o", output, "--projection", "spherical", "--width", 500
            ).check_returncode()
            (found,) = json.loads(tool("exiftool", "-json", "-validate", "-error", output, "-all"))
            self.assertLessEqual({**tags, "Copyright": 2024}.items(), found.items())
            self.assertEqual(found["DateTimeOriginal"], "2024:05:31 18:02:59")
            self.assertEqual(
                (found["ProjectionType"], found["CroppedAreaImageWidthPixels"]), ("equirectangular", 500)
            )
            self.assertAlmostEqual(found["FullPanoWidthPixels"], 500 * 360 / 103, delta=30)
            self.assertAlmostEqual(
                found["CroppedAreaLeftPixels"] + 250, found["FullPanoWidthPixels"] / 2, delta=1
            )
            tool("exiftool", "-b", "-ICC_Profile", "-W!", self.folder / "kept.icc", output)
            self.assertEqual((self.folder / "kept.icc").read_bytes(), icc_profile())

    def test_the_location_is_kept_only_on_request(self):
        photos = [shutil.copy(view, self.folder) for view in self.views[:3]]
        stitch = ["stitch", *photos, "--projection", "spherical", "--width", 500, "-o"]
        cameras = self.report_of(*stitch, self.output)["panoramas"][0]["images"]
        longitudes = [math.degrees(math.atan2(*camera["rotation"][2::6])) for camera in cameras]
        # North is just right of the middle, and the third compass is far out.
        for number, (photo, error) in enumerate(zip(photos, (1, -1, 90), strict=True)):
            heading = (longitudes[number] - 5 + error) % 360
            tags = f"-GPSLatitude={50 + number} -GPSLongitude=8 -GPSImgDirection={heading}"
            tool("exiftool", f"-DateTimeOriginal=2024:05:31 18:02:0{9 - number}", *tags.split(), photo)
        for name in ("p.jpg", "p.png", "p.tif"):
            output = self.folder / name
            report = self.report_of(*stitch, output, "--html", self.folder / "page.html")
            self.assertEqual([warning["code"] for warning in report["warnings"]], ["location_left_out"])
            self.assertEqual(tool("exiftool", "-GPS*", "-PoseHeadingDegrees", output), "")
            self.assertEqual(self.report_of(*stitch, output, "--keep-location")["warnings"], [])
            (found,) = json.loads(tool("exiftool", "-json", "-n", "-validate", output, "-all"))
            self.assertEqual((found["GPSLatitude"], found["Validate"]), (52, "0 0 0"))
            self.assertAlmostEqual(found["GPSImgDirection"], 355, delta=0.7)
            self.assertAlmostEqual(found["PoseHeadingDegrees"], 355, delta=0.7)


if __name__ == "__main__":
    unittest.main()
