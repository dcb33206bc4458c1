"""binarize, compare and elastography. ImageMagick makes the inputs, and reads the outputs."""

import math
import struct
import unittest
from pathlib import Path

from dicom_writer_test import packed, read_npy
from harness_test import CommandTest, pixmoor, png_size, tool


def write_npy(path, descr, shape, data, fortran=False):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
    return path


class ImagesTest(CommandTest):
    def scan(self, name, *flags):
        """A dark bar of 40x6 on paper that darkens to one side."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        bar = ["-fill", "gray10", "-draw", "rectangle 30,20 69,25"]
        tool(
            "convert",
            "-size",
            "101x57",
            "gradient:white-gray70",
            *bar,
            "-units",
            "PixelsPerInch",
            *flags,
            path,
        )
        return path

    def test_scans_become_one_bit_with_their_resolution(self):
        self.scan("in/a.png", "-density", "300x200")
        self.scan("in/b.jpg", "-density", "300x200", "-type", "TrueColor")
        self.scan("in/c.tif", "-density", "200x300", "-orient", "RightTop")
        for kind, coding in [("png", "Zip"), ("tif", "Group4")]:
            report = self.report_of(
                "binarize", self.folder / "in", "-o", self.folder / kind, "--format", kind
            )
            self.assertEqual(len(report["outputs"]), 3)
            for path in report["outputs"]:
                facts = tool(
                    "identify", "-units", "PixelsPerInch", "-format", "%x %y %C %[fx:(1-mean)*w*h]", path
                ).split()
                self.assertEqual(
                    [round(float(facts[i])) for i in (0, 1, 3)] + [facts[2]], [300, 200, 240, coding], path
                )
        self.assertEqual((self.folder / "png/a.png").read_bytes()[24], 1)

    def test_a_bad_scan_is_named_and_stops_no_other(self):
        good = self.scan("in/a.png")
        (self.folder / "in/b.png").write_bytes(good.read_bytes()[:90])
        result = pixmoor("binarize", self.folder / "in", "-o", self.folder / "out")
        self.assertEqual((result.returncode, png_size(self.folder / "out/a.png")), (0, (101, 57)))
        self.assertIn("b.png", result.stderr)
        result = pixmoor("binarize", good, self.folder / "in/b.png", "-o", self.folder / "named")
        self.assertEqual((result.returncode, png_size(self.folder / "named/a.png")), (2, (101, 57)))
        self.assertIn("b.png", result.stderr)
        self.assert_fails(2, "replace", "binarize", self.folder / "in", "-o", self.folder / "in")
        self.assert_fails(2, "--radius", "binarize", good, "-o", self.output, "--radius", 0)
        self.assert_fails(2, ".tif", "binarize", good, "-o", self.folder / "a.jpg")

    def test_every_page_of_a_tiff_is_binarized(self):
        first = self.scan("pages/a.tif", "-density", "300x200")
        second = self.scan(
            "pages/b.tif", "-crop", "50x57+0+0", "+repage", "-orient", "RightTop", "-density", "150"
        )
        book = self.folder / "in/book.tif"
        book.parent.mkdir()
        tool("convert", first, second, book)

        def facts(*paths):
            text = tool(
                "identify", "-units", "PixelsPerInch", "-format", "%w %h %x %[fx:(1-mean)*w*h] ", *paths
            )
            return [round(float(word)) for word in text.split()]

        expected = [101, 57, 300, 240, 57, 50, 150, 120]
        self.assertEqual(
            facts(*self.report_of("binarize", book, "-o", self.folder / "one.tif")["outputs"]), expected
        )
        # A second run into the same folder does not take the first one's results for scans.
        for given, output in [(book, self.folder / "book.png"), *[(book.parent, book.parent)] * 2]:
            outputs = self.report_of("binarize", given, "-o", output)["outputs"]
            self.assertEqual([Path(path).name for path in outputs], ["book.png", "book-2.png"])
            self.assertEqual(facts(*outputs), expected)
        other = self.scan("book-2.jpg")
        self.assert_fails(2, "book-2.png", "binarize", book, other, "-o", self.folder / "clash")
        # ImageMagick writes each page's directory after its pixels.
        book.write_bytes(book.read_bytes()[:-400])
        self.assert_fails(2, "page 2", "binarize", book, "-o", self.folder / "one.tif")
        self.assertEqual(facts(self.folder / "one.tif"), expected)

    def test_aligning_clears_a_good_part_and_lists_scratches(self):
        good, moved, scratched = (self.folder / name for name in ("good.png", "moved.png", "scratched.png"))
        tool("convert", self.views[0], "-crop", "400x300+50+50", "+repage", good)
        tool("convert", self.views[0], "-crop", "400x300+47+50", "+repage", moved)
        report = self.report_of("compare", good, moved, "--align", "-o", self.output)
        self.assertEqual(report["regions"], [])
        self.assertLess(math.dist(report["alignment"]["shift"], (3, 0)), 0.02)
        self.assertGreater(report["psnr"], 50)
        self.assertEqual(png_size(self.output), (400, 300))

        marks = [
            "-stroke",
            "magenta",
            "-strokewidth",
            2,
            "-draw",
            "line 100,80 180,120",
            "-draw",
            "line 300,200 300,230",
        ]
        tool("convert", good, *marks, "-distort", "SRT", "200,150 1 2 203.5,148", scratched)
        report = self.report_of("compare", good, scratched, "--align")
        self.assertAlmostEqual(report["alignment"]["degrees"], 2, delta=0.02)
        self.assertEqual(len(report["regions"]), 2)
        for region, centre in zip(report["regions"], [(140, 100), (300, 215)], strict=True):
            self.assertLess(math.dist(region["centroid"], centre), 3)
        self.assert_fails(3, "does not align", "compare", good, self.scan("other.png"), "--align")
        self.assert_fails(2, "--align", "compare", good, moved, "--threshold", 0.1)

    def test_similarity_survives_cropping_turning_and_scaling(self):
        changed = self.folder / "changed.png"
        for change in (
            "-crop 50%x50%+100+100",
            "-rotate 35",
            "-resize 45%",
            "-crop 70%x70%+0+0 -rotate 100 -resize 140%",
        ):
            tool("convert", self.views[0], *change.split(), changed)
            report = self.report_of("compare", self.views[0], changed)
            self.assertGreater(report["similarity"], 0.5, change)
            self.assertEqual((report["psnr"], report["ssim"]), (None, None))
        self.assertEqual(self.report_of("compare", self.views[0], self.views[4])["similarity"], 0)
        self.assert_fails(2, "one size", "compare", self.views[0], changed, "-o", self.output)

    def test_a_difference_is_measured_and_drawn(self):
        tool("convert", "-size", "9x8", "xc:gray(100)", self.folder / "a.png")
        tool("convert", "-size", "9x8", "xc:rgb(110,110,110)", "-depth", 16, f"PNG48:{self.folder}/b.png")
        report = self.report_of(
            "compare", self.folder / "a.png", self.folder / "b.png", "-o", self.output, "--gain", 3
        )
        self.assertAlmostEqual(report["psnr"], 28.131, 2)
        self.assertAlmostEqual(float(tool("identify", "-format", "%[fx:255*mean]", self.output)), 30, 2)

    def test_the_elastography_demo_and_frames_in_either_layout(self):
        report = self.report_of("elastography", "--demo", "-o", self.output, "--save", self.folder)
        self.assertAlmostEqual(report["median_strain"], 0.01, delta=0.0005)
        self.assertEqual(
            (png_size(self.output), read_npy(self.folder / "strain.npy")[0]), ((512, 512), (128, 249))
        )

        # Any speckle will do, so the B-mode picture serves as two channels of two lines, 3 samples apart.
        levels = read_npy(self.folder / "b_mode.npy")[1]
        before, after = (
            [levels[2048 * line + start + i] for line in range(4) for i in range(200)] for start in (3, 0)
        )
        by_sample = [
            after[400 * channel + 200 * line + i] for i in range(200) for line in (0, 1) for channel in (0, 1)
        ]
        first = write_npy(self.folder / "a.npy", "<i2", (2, 2, 200), packed("h", before))
        second = write_npy(
            self.folder / "b.npy", ">f8", (2, 2, 200), struct.pack(">800d", *by_sample), fortran=True
        )
        self.report_of("elastography", first, second, "-o", self.output, "--save", self.folder)
        shape, shifts = read_npy(self.folder / "displacement.npy")
        self.assertEqual(
            (shape, {round(shift) for shift in shifts}, png_size(self.output)), ((2, 2, 18), {3}, (1024, 512))
        )

        unrelated = write_npy(self.folder / "c.npy", "<i2", (2, 2, 200), packed("h", levels[9000:9800]))
        self.assert_fails(3, "c.npy: only", "elastography", first, unrelated, "-o", self.output)
        mixed = write_npy(
            self.folder / "d.npy", "<i2", (2, 2, 200), packed("h", before[:400] + list(levels[9000:9400]))
        )
        report = self.report_of("elastography", first, mixed, "-o", self.output)
        self.assertEqual(
            [warning["code"] for warning in report["warnings"]], ["untracked_channel", "no_compression"]
        )
        self.assertIsNone(report["channel_strains"][1])
        carrier = write_npy(
            self.folder / "e.npy", "<i2", (99, 30), packed("h", [99 * (i // 90 % 2) for i in range(2970)])
        )
        self.assert_fails(2, "add --samples-first", "elastography", carrier, carrier, "-o", self.output)

        for cause, arguments in [
            ("truncated", ("<f4", (2, 9), b"")),
            ("not real", ("<c8", (1, 1), bytes(8))),
            ("its shape", ("<f4", (2, 1), bytes(8))),
        ]:
            self.assert_fails(
                2, cause, "elastography", first, write_npy(second, *arguments), "-o", self.output
            )


if __name__ == "__main__":
    unittest.main()
