"""What --layers, --cube and --web replace, remove and leave alone; and layers through enblend."""

import resource
import shutil
import unittest

from harness_test import CommandTest, pixmoor, png_size, tool


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class Folders(CommandTest):
    def setUp(self):
        super().setUp()
        self.pair = ["stitch", *self.views[:2], "--width", 400]
        self.results = self.folder / "results"
        self.all_kinds = ["--layers", self.results, "--cube", self.results, "--web", self.results]

    def files(self):
        return sorted(str(path) for path in self.results.rglob("*") if path.is_file())

    def test_a_smaller_run_leaves_nothing_of_a_larger_one_and_the_report_lists_all(self):
        self.report_of("stitch", *self.views[:3], *self.all_kinds, "--width", 1100)
        self.assertTrue((self.results / "tiles/2").exists() and (self.results / "mask-0002.tif").exists())
        notes = [self.results / "notes.txt", self.results / "tiles/0/notes.txt"]
        for note in notes:
            note.write_text("mine")
        panorama = self.report_of(*self.pair, *self.all_kinds)["panoramas"][0]
        listed = [panorama[kind]["files"] for kind in ("layers", "cube", "web")]
        self.assertEqual(([*map(len, listed)], panorama["output"], panorama["width"]), ([4, 6, 2], None, 400))
        self.assertEqual(self.files(), sorted(str(file) for files in [*listed, notes] for file in files))
        folders = [path.name for path in self.results.rglob("*") if path.is_dir()]
        self.assertEqual(folders, ["tiles", "0"])

    def test_folders_change_no_byte_of_the_panorama(self):
        self.report_of(*self.pair, "-o", self.output, "--yaw", 5)
        alone = self.output.read_bytes()
        self.report_of(*self.pair, "-o", self.output, "--yaw", 5, *self.all_kinds)
        self.assertEqual(self.output.read_bytes(), alone)

    def test_other_peoples_files_and_inputs_are_refused_before_the_work(self):
        (self.results / "tiles/0").mkdir(parents=True)
        # These photos do not overlap, which would give status 3.
        apart = ["stitch", self.views[0], self.views[4], *self.all_kinds]
        for name in "front.jpg", "layer-0007.tif", "tiles/0/0-0.jpg", "index.html":
            file = self.results / name
            tool("convert", self.views[0], "-strip", f"jpg:{file}")
            self.assert_fails(2, f"{file}: it is a photo that pixmoor did not write", *apart)
            self.assert_fails(2, f"{file}: this output is also an input", *apart, file, "--force")
            file.unlink()
        self.assert_fails(2, "needs this name too", *apart, "-o", self.results / "up.jpg")
        self.assert_fails(2, "needs this name too", *apart, "--html", self.results / "index.html")
        self.assert_fails(2, "Not a directory", *apart[:3], "--web", self.output)
        self.assert_fails(2, "--output is required", *apart[:3])
        self.assert_fails(2, "only a TIFF", *apart[:3], "-o", self.output, "--pyramid")
        self.assert_fails(2, "flat scene has no cube", *apart, "--model", "flat")
        self.assert_fails(2, "linear light", *apart, "--linear", "--cube-format", "png")
        shutil.rmtree(self.results / "tiles")
        (self.results / "tiles").symlink_to(self.demo)
        self.assert_fails(2, "a file or a link is where a folder must go", *apart)

    def test_force_replaces_a_file_in_the_way_and_removes_no_other(self):
        self.results.mkdir()
        for name in "layer-0000.tif", "layer-0007.tif":
            (self.results / name).write_text("mine")
        self.assert_fails(2, "use --force", *self.pair, "--layers", self.results)
        self.report_of(*self.pair, "--layers", self.results, "--force")
        kept = [name for name, data in contents(self.results).items() if data == b"mine"]
        self.assertEqual(kept, ["layer-0007.tif"])

    def test_a_late_failure_leaves_all_as_it_was(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

        # The layers and the tiles are finished before a face passes the limit.
        job = [*self.pair, *self.all_kinds, "--cube-format", "tif", "--cube-size", 900]
        self.assert_fails(4, "front.tif: cannot write it", *job, preexec_fn=limit)
        self.report_of("stitch", *self.views[:3], *self.all_kinds, "--width", 600)
        before = contents(self.results)
        self.assert_fails(4, "front.tif: cannot write it", *job, preexec_fn=limit)
        self.assertEqual(contents(self.results), before)

    def test_results_among_the_photos_are_not_stitched_again(self):
        self.results.mkdir()
        for view in self.views[:2]:
            shutil.copy(view, self.results)
        job = [
            "stitch",
            self.results,
            "--width",
            400,
            *self.all_kinds,
            "-o",
            self.results / "p.tif",
            "--pyramid",
        ]
        self.report_of(*job)
        before = contents(self.results)
        self.assertEqual(len(self.report_of(*job)["left_out"]), 4 + 6 + 1)
        self.assertEqual(contents(self.results), before)

    def test_further_panoramas_get_numbered_folders(self):
        self.report_of(*self.pair, *self.views[4:6], "--web", f"{self.results}/")
        self.assertTrue((self.folder / "results-2/index.html").exists())
        warnings = self.report_of(*self.pair, "--web", self.results)["warnings"]
        self.assertEqual([warning["code"] for warning in warnings], ["stale_output"])

    def test_no_name_or_place_reaches_the_web_folder(self):
        photos = [shutil.copy(view, self.folder / f"<b>secret{view.name}") for view in self.views[:2]]
        place = ["-GPSLatitude=48.9", "-GPSLatitudeRef=N", "-GPSLongitude=8.4", "-GPSLongitudeRef=E"]
        tool("exiftool", *place, "-Model=secret", "-Copyright=Ann", *photos)
        self.report_of("stitch", *photos, "--keep-location", "--web", self.results, "-o", self.output)
        self.assertIn("48 deg", tool("exiftool", "-GPS*", self.output))
        tags = tool("exiftool", "-s3", "-GPS*", "-Copyright", self.results / "tiles/0/0-0.jpg")
        self.assertEqual(tags, "Ann\n")
        for data in filter(None, contents(self.results).values()):
            self.assertFalse(b"secret" in data or self.folder.name.encode() in data)

    @unittest.skipUnless(shutil.which("enblend"), "enblend is absent")
    def test_enblend_lines_the_layers_up_with_the_panorama(self):
        pixmoor("stitch", *self.views, "--width", 1200, "--layers", self.results, "-o", self.output)
        blended, moved = self.folder / "blended.tif", self.folder / "moved.png"
        size = "{}x{}".format(*png_size(self.output))
        options = ["--wrap", "--primary-seam-generator=nft", "-f", size]
        tool("enblend", *options, "-o", blended, *sorted(self.results.glob("layer-*")))
        likeness = {}
        for shift in "+0+0", "+1+0", "-1+0", "+0+1", "+0-1":
            tool("convert", blended, "-roll", shift, moved)
            likeness[shift] = self.report_of("compare", moved, self.output)["psnr"]
        self.assertGreater(likeness.pop("+0+0"), max(35, 5 + max(likeness.values())))


if __name__ == "__main__":
    unittest.main()
