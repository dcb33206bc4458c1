"""Ordinary mistakes and ordinary files: nothing is lost, and nothing wrong is passed off as right."""

import json
import shutil
import unittest
from pathlib import Path

from dicom_writer_test import write_ball
from harness_test import CommandTest, pixmoor, tool


def codes_in(report):
    return [warning["code"] for warning in report["warnings"]]


def names_in(entries):
    return [Path(entry["path"]).name for entry in entries]


class SafetyTest(CommandTest):
    def copy_views(self, folder, numbers=(0, 1, 2), names=None, options=()):
        """As another program would have saved them."""
        folder = self.folder / folder
        folder.mkdir(exist_ok=True)
        paths = [folder / name for name in names or [f"p{number}.jpg" for number in numbers]]
        for number, path in zip(numbers, paths, strict=True):
            tool("convert", self.views[number], "-strip", "-resize", "50%", *options, path)
        return paths

    def assert_survives(self, path, *arguments):
        before = path.read_bytes()
        self.assert_fails(2, str(path), *arguments)
        self.assertEqual(path.read_bytes(), before)


class Overwriting(SafetyTest):
    def test_a_flag_before_a_wildcard_takes_no_photo(self):
        photos = self.copy_views("in")
        self.assert_survives(photos[0], "stitch", "-o", *photos)
        for flag in ("--report", "--trace", "--html", "--save-project"):
            self.assert_survives(photos[0], "stitch", "-o", self.output, flag, *photos)
        for command in ("match", "compare"):
            self.assert_survives(photos[0], command, "-o", *photos)
        self.assert_survives(photos[0], "devices", "--report", photos[0])
        self.assert_survives(photos[0], "elastography", "--demo", "-o", photos[0])

    def test_nor_a_video_or_a_dicom_file(self):
        clips = self.film_two_views(10, 3)
        original = self.folder / "original.mp4"
        tool("ffmpeg", "-nostdin", "-i", clips[0], original)
        self.assert_survives(original, "video", "stitch", "-o", original, *clips)
        self.assert_survives(original, "video", "calibrate", "-o", original, *clips)
        series = write_ball(self.folder / "ball")
        other = Path(shutil.copy(next(series.iterdir()), self.folder / "IM0001"))
        self.assert_survives(other, "dicom", "info", series, "--report", other)

    def test_force_replaces_a_photo_but_never_an_input(self):
        photos = self.copy_views("in")
        self.assert_survives(photos[0], "stitch", "--force", "-o", photos[0], *photos)
        report = self.report_of("stitch", "--force", "-o", *photos)
        self.assertEqual(tool("identify", "-format", "%w", photos[0]), str(report["panoramas"][0]["width"]))

    def test_a_read_only_file_needs_force_though_it_is_ours(self):
        command = ["stitch", *self.copy_views("in"), "-o", self.folder / "kept.jpg"]
        self.report_of(*command)
        command[-1].chmod(0o444)
        self.assert_survives(command[-1], *command)
        self.report_of(*command, "--force")

    def test_every_command_can_be_run_again(self):
        photos, clips, out = self.copy_views("in"), self.film_two_views(10, 3), self.folder
        for command in [
            *(["stitch", out / "in", "-o", out / f"in/pano.{kind}"] for kind in ("jpg", "png", "tif")),
            ["match", *photos[:2], "-o", out / "match.jpg"],
            ["compare", *photos[:2], "-o", out / "difference.png"],
            ["binarize", *photos, "-o", out / "scans", "--format", "tif"],
            ["binarize", out / "scans", "-o", out / "scans"],
            ["elastography", "--demo", "-o", out / "strain.png", "--save", out / "arrays"],
            ["bench", "--filter", "match_hamming", "--seconds", 0, "--save", out / "bench"],
            ["dicom", "render", write_ball(out / "ball"), "-o", out / "slice.png"],
            ["demo", "-o", out / "demo"],
            *(
                ["video", "stitch", *clips, "-o", out / f"wide.{kind}"]
                for kind in ("mp4", "mkv", "ts", "y4m")
            ),
        ]:
            with self.subTest(command[0], output=command[-1]):
                self.report_of(*command)
                self.report_of(*command)

    def test_a_name_that_pixmoor_made_up_replaces_only_its_own_file(self):
        self.copy_views("in", (0, 1, 2, 5, 6))
        command = ["stitch", self.folder / "in", "-o", self.output, "--save-project", self.folder / "p.pto"]
        for name in ("out-2.png", "p-2.pto"):
            (self.folder / name).write_text("notes")
            self.assert_survives(self.folder / name, *command)
            (self.folder / name).unlink()
        for _ in range(2):
            self.assertEqual(len(self.report_of(*command)["panoramas"]), 2)
        [scan] = self.copy_views("scans", [0], ["p0.png"])
        self.assert_survives(scan, "binarize", self.folder / "in", "-o", scan.parent)
        self.assertEqual(list(scan.parent.iterdir()), [scan])

    def test_outputs_of_an_earlier_run_with_more_panoramas_are_named(self):
        photos = self.copy_views("in", (0, 1, 2, 5, 6))
        self.report_of("stitch", *photos, "-o", self.output)
        report = self.report_of("stitch", *photos[:3], "-o", self.output)
        self.assertEqual(codes_in(report), ["stale_output"])
        self.assertIn("out-2.png", report["warnings"][0]["message"])

    def test_no_output_is_replaced_unless_all_are_ready(self):
        photos = self.copy_views("in", names=["a.jpg", 'b".jpg', "c.jpg"])
        self.assert_fails(
            2, "quotes", "stitch", *photos, "-o", self.output, "--save-project", self.folder / "p.pto"
        )


class Folders(SafetyTest):
    def test_our_own_composites_are_left_out_unless_named(self):
        photos = self.copy_views("in")
        folder = photos[0].parent
        for name in ("pano.jpg", "pano.png", "pano.tif"):
            self.report_of("stitch", *photos, "-o", folder / name)
        self.report_of("match", *photos[:2], "-o", folder / "match.jpg")
        report = self.report_of("stitch", folder, "-o", self.output)
        self.assertEqual(names_in(report["panoramas"][0]["images"]), [photo.name for photo in photos])
        self.assertEqual(names_in(report["left_out"]), ["match.jpg", "pano.jpg", "pano.png", "pano.tif"])
        report = self.report_of("stitch", photos[1], folder / "pano.jpg", "-o", self.output)
        self.assertIn("pano.jpg", names_in(report["panoramas"][0]["images"]))

    def test_binarized_pages_are_left_out_too(self):
        photos = self.copy_views("in")
        folder = photos[0].parent
        for kind in ("png", "tif"):
            self.report_of("binarize", photos[0], "-o", folder / f"page.{kind}")
        report = self.report_of("stitch", folder, "-o", self.output)
        self.assertEqual(names_in(report["left_out"]), ["page.png", "page.tif"])

    def test_a_bad_file_is_left_out_of_a_folder_and_an_error_when_named(self):
        photos = self.copy_views("in")
        folder, whole = photos[0].parent, photos[0].read_bytes()
        self.report_of("stitch", folder, "-o", self.folder / "clean.png")
        bad = {
            "cut.jpg": whole[: len(whole) // 2],
            "empty.jpg": b"",
            "page.jpg": b"<html>",
            "stub.jpg": whole[:40],
        }
        for name, content in bad.items():
            (folder / name).write_bytes(content)
            self.assert_fails(2, name, "stitch", *photos, folder / name, "-o", self.output)
        (folder / "link.jpg").symlink_to("gone.jpg")
        report = self.report_of("stitch", folder, "-o", self.output)
        self.assertCountEqual(names_in(report["left_out"]), [*bad, "link.jpg"])
        self.assertEqual(codes_in(report), 5 * ["left_out"])
        self.assertEqual(self.output.read_bytes(), (self.folder / "clean.png").read_bytes())
        report = self.report_of("binarize", folder, "-o", self.folder / "scans")
        self.assertEqual((len(report["outputs"]), codes_in(report)), (3, 5 * ["left_out"]))

    def test_too_few_good_photos_name_the_bad_one(self):
        photos = self.copy_views("in", (0, 1))
        photos[1].write_bytes(photos[1].read_bytes()[:2000])
        self.assert_fails(2, f"left out {photos[1]}", "stitch", photos[0].parent, "-o", self.output)

    def test_a_mask_that_cannot_be_read_is_an_error(self):
        photos, masks = self.copy_views("in"), self.copy_views("masks", names=["p0.png", "p1.png", "p2.png"])
        masks[1].write_bytes(b"")
        self.assert_fails(
            2, "p1.png", "stitch", photos[0].parent, "--masks", masks[0].parent, "-o", self.output
        )

    def test_raw_beside_its_jpeg_is_no_error(self):
        photos = self.copy_views("in")
        raw = photos[0].with_suffix(".CR2")
        raw.write_bytes(b"II*\0\x10\0\0\0CR\x02\0" + bytes(99))
        report = self.report_of("stitch", raw, *photos, "-o", self.output)
        self.assertEqual((report["left_out"], report["warnings"]), ([], []))
        self.assert_fails(2, "raw", "stitch", raw, *photos[1:], "-o", self.output)

    def test_unused_pages_and_channels_are_told_even_when_quiet(self):
        photos = self.copy_views("in")
        pages, bands = self.folder / "pages.tif", self.folder / "bands.tif"
        tool("convert", photos[0], photos[2], pages)
        infrared = [
            "(",
            "+clone",
            "-colorspace",
            "Gray",
            ")",
            "-alpha",
            "off",
            "-compose",
            "CopyOpacity",
            "-composite",
        ]
        tool("convert", photos[1], *infrared, "-define", "tiff:alpha=unspecified", bands)
        report = self.report_of("stitch", pages, bands, "-o", self.output)
        self.assertCountEqual(codes_in(report), ["unused_pages", "unused_channels"])
        result = pixmoor("match", "--quiet", pages, photos[1])
        self.assertEqual(result.stderr, f"warning: {pages}: only the first of its 2 pages was taken\n")


class Order(SafetyTest):
    def test_numbered_photos_take_their_places_and_not_the_saved_error(self):
        project = self.folder / "p.json"
        day = self.copy_views("day", names=["d9.jpg", "d10.jpg", "d11.jpg"])
        night = self.copy_views("night", names=["n8.jpg", "n9.jpg", "n10.jpg"])
        for made_of in ([day[0].parent], sorted(day)):
            self.report_of("stitch", *made_of, "-o", self.folder / "day.png", "--save-project", project)
            for given in ([night[0].parent], sorted(night), night):
                report = self.report_of("stitch", *given, "--project", project, "-o", self.output)
                self.assertIsNone(report["panoramas"][0]["rms_px"])
                self.assertGreater(
                    self.report_of("compare", self.output, self.folder / "day.png")["psnr"], 45
                )
        self.assertGreater(
            self.report_of("stitch", "--project", project, "-o", self.output)["panoramas"][0]["rms_px"], 0
        )
        (night[0].parent / "n1.jpg").write_bytes(night[0].read_bytes()[:2000])
        report = self.report_of("stitch", night[0].parent, "--project", project, "-o", self.output)
        self.assertEqual(names_in(report["left_out"]), ["n1.jpg"])


class FewBits(SafetyTest):
    def test_twelve_bits_match_and_compare_as_eight_do(self):
        plain = self.copy_views("8", (0, 1), ["a.png", "b.png"])
        deep = [path.with_suffix(".tif") for path in plain]
        for source, target in zip(plain, deep, strict=True):
            tool("convert", source, "-depth", 16, "-evaluate", "multiply", 4095 / 65535, target)
        counts = [len(self.report_of("match", *pair)["matches"]) for pair in (plain, deep)]
        self.assertAlmostEqual(counts[1] / counts[0], 1, delta=0.05)
        self.assertEqual(self.report_of("match", *deep, "--data-range", 65535)["matches"], [])
        expected = self.report_of("compare", *plain)
        for pair in (deep, (plain[0], deep[1])):
            report = self.report_of("compare", *pair)
            self.assertEqual(report["data_range"], 4095)
            self.assertAlmostEqual(report["ssim"], expected["ssim"], delta=1e-3)


class StandardOutput(SafetyTest):
    def test_a_report_or_a_trace_goes_there_alone(self):
        photos = self.copy_views("in")
        for command in (["stitch", *photos, "-o", self.output], ["devices"], ["compare", *photos[:2]]):
            self.assertEqual(
                json.loads(pixmoor(*command, "--report", "-", cwd=self.folder).stdout)["warnings"], []
            )
        self.assertIn(
            "traceEvents", json.loads(pixmoor("match", *photos[:2], "--trace", "-", cwd=self.folder).stdout)
        )
        self.assertFalse((self.folder / "-").exists())
        self.assert_fails(2, "same file", "devices", "--report", "-", "--trace", "/dev/stdout")

    def test_a_failed_write_is_status_4(self):
        series = write_ball(self.folder / "ball")
        for command in (["dicom", "info", series], ["devices"], ["--help"], ["--version"]):
            with self.subTest(command[0]), Path("/dev/full").open("w") as full:
                self.assert_fails(4, "standard output", *command, stdout=full)


if __name__ == "__main__":
    unittest.main()
