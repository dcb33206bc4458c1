"""Exposure modes, brackets and linear light, through the command."""

import unittest

from harness_test import CommandTest, png_size, tool


class Light(CommandTest):
    def exposed(self, view, stops):
        path = self.folder / f"{view.stem} at {stops}.jpg"
        in_light = ["-colorspace", "RGB", "-evaluate", "multiply", 2.0**stops, "-colorspace", "sRGB"]
        tool("convert", view, *in_light, "-quality", 95, path)
        return path

    def test_brackets_are_merged_and_a_project_keeps_them(self):
        photos = [self.exposed(view, stops) for view in self.views[:2] for stops in (0, -2, 2)]
        project, page, again = (self.folder / name for name in ("p.json", "p.html", "again.png"))
        report = self.report_of(
            "stitch", *photos, "-o", self.output, "--save-project", project, "--html", page
        )
        panorama = report["panoramas"][0]
        self.assertEqual((panorama["brackets"], report["warnings"]), ([[1, 0, 2], [4, 3, 5]], []))
        for place, image in enumerate(panorama["images"]):
            middle = panorama["images"][place // 3 * 3]["gain"][1]
            self.assertAlmostEqual(image["gain"][1] / middle / (1, 4, 0.25)[place % 3], 1, delta=0.03)
            self.assertIn(image["path"], page.read_text())
        self.report_of("stitch", "--project", project, "-o", again)
        self.assertEqual(again.read_bytes(), self.output.read_bytes())

    def test_one_stack_keeps_its_size_and_its_light_goes_to_float_files(self):
        photos = [self.exposed(self.views[0], stops) for stops in (-1, 1, 3)]
        self.report_of("stitch", *photos, "-o", self.output)
        self.assertEqual(
            "{}x{}".format(*png_size(self.output)), tool("identify", "-format", "%wx%h", photos[0])
        )
        exr, tiff = self.folder / "light.exr", self.folder / "light.tif"
        self.report_of("stitch", *photos, "-o", exr)
        self.report_of("stitch", *photos, "-o", tiff, "--linear")
        self.assertIn("Float", tool("exiftool", "-SampleFormat", tiff))
        self.assertGreater(self.report_of("compare", exr, tiff)["ssim"], 0.9999)
        self.assert_fails(2, "leave out --linear", "stitch", *photos, "-o", self.output, "--linear")

    def test_exposure_off_changes_no_gain_even_with_a_project(self):
        photos = [self.views[0], self.exposed(self.views[1], -1)]
        project = self.folder / "p.json"

        def gain_ratio(*arguments):
            first, second = self.report_of("stitch", *arguments, "-o", self.output)["panoramas"][0]["images"]
            return second["gain"][1] / first["gain"][1]

        # The views differ in exposure already.
        own = gain_ratio(*self.views[:2])
        self.assertAlmostEqual(gain_ratio(*photos, "--save-project", project) / own, 2, delta=0.06)
        self.assertEqual(gain_ratio("--project", project, "--exposure", "off"), 1)


if __name__ == "__main__":
    unittest.main()
