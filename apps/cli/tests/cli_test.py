"""The command as its users see it: flags, reports, exit statuses and messages."""

import json
import os
import pty
import resource
import shutil
import unittest

from harness_test import CommandTest, pixmoor, png_size


class Command(CommandTest):
    def test_demo_closes_its_circle(self):
        (panorama,) = json.loads((self.demo / "report.json").read_text())["panoramas"]
        self.assertTrue(panorama["full_circle"])
        self.assertEqual([image["path"] for image in panorama["images"]], list(map(str, self.views)))
        self.assertAlmostEqual(panorama["images"][0]["focal_px"], 650, delta=2)
        self.assertEqual((panorama["model"], len(panorama["images"][0]["rotation"])), ("rotation", 9))
        self.assertLess(panorama["rms_px"], 1)

    def test_auto_takes_a_gpu_only_for_a_job_that_repays_its_start(self):
        def stitched_on(*flags, device="auto"):
            result = pixmoor("stitch", *self.views[:2], "-o", self.output, *flags, device=device)
            result.check_returncode()
            return result.stdout.split()[-1]

        self.output = self.folder / "out.jpg"
        first_gpu = stitched_on(device="auto:0")
        if first_gpu == "cpu:0":
            self.skipTest("no GPU")
        self.assertEqual([stitched_on(), stitched_on("--width", 30000)], ["cpu:0", first_gpu])

    def test_stitch_writes_each_panorama_and_names_what_it_left_out(self):
        photos = self.folder / "my photos"
        photos.mkdir()
        for index in (0, 1, 2, 5, 6):
            shutil.copy(self.views[index], photos / os.fsdecode(b'caf\xe9 "%d".JPG' % index))
        (photos / "raw.nef").write_bytes(b"raw")
        (photos / "Thumbs.db").write_bytes(b"other")
        report = self.report_of("stitch", photos, "-o", self.output, "--width", 501, "--features", "sift")
        outputs = [self.output, self.folder / "out-2.png"]
        self.assertEqual([p["output"] for p in report["panoramas"]], list(map(str, outputs)))
        self.assertEqual([len(p["images"]) for p in report["panoramas"]], [3, 2])
        self.assertEqual([(501, p["height"]) for p in report["panoramas"]], list(map(png_size, outputs)))
        self.assertEqual([photo["path"] for photo in report["left_out"]], [str(photos / "raw.nef")])

    def test_projection_and_full_sphere(self):
        pair = ["stitch", *self.views[:2], "-o", self.output]
        for name in ("planar", "cylindrical", "spherical", "mercator", "stereographic"):
            self.assertEqual(self.report_of(*pair, "--projection", name)["panoramas"][0]["projection"], name)
        sphere = self.report_of(*pair, "--full-sphere", "--width", 1000)["panoramas"][0]
        self.assertEqual(png_size(self.output), (1000, 500))
        self.assertFalse(sphere["full_circle"])

    def test_progress_is_a_bar_only_on_a_terminal(self):
        pair = ["stitch", *self.views[:2], "-o", self.output]
        self.assertEqual(pixmoor(*pair, "--quiet").stderr, "")
        self.assertRegex(pixmoor(*pair).stderr, r"^[^#\x1b]*% blend[^#\x1b]*$")
        try:
            reader, terminal = pty.openpty()
        except OSError as error:
            self.skipTest(f"this system has no terminals: {error}")
        pixmoor(*pair, stderr=terminal)
        self.assertIn(b"\r[###", os.read(reader, 4096))
        os.close(reader)
        os.close(terminal)

    def test_bad_files_are_named(self):
        whole = self.views[0].read_bytes()
        for name, content in {"empty.jpg": b"", "cut.jpg": whole[:9000], "text.png": b"hello"}.items():
            (self.folder / name).write_bytes(content)
        for name in ("empty.jpg", "cut.jpg", "text.png", "absent.jpg"):
            with self.subTest(name):
                self.assert_fails(2, name, "stitch", *self.views[:2], self.folder / name, "-o", self.output)
                self.assert_fails(2, name, "match", self.views[0], self.folder / name, "-o", self.output)

    def test_bad_usage_is_named(self):
        pair = ["stitch", *self.views[:2]]
        self.assert_fails(2, "name a command")
        self.assert_fails(2, "--output", *pair)
        self.assert_fails(2, "out.gif", *pair, "-o", self.folder / "out.gif")
        self.assert_fails(2, "nowhere", *pair, "-o", self.folder / "nowhere/out.jpg")
        self.assert_fails(2, "nowhere", *pair, "-o", self.output, "--report", self.folder / "nowhere/r.json")
        self.assert_fails(2, "same file", *pair, "-o", self.output, "--report", self.output)
        self.assert_fails(2, "also an input", *pair, self.output, "-o", self.output)
        self.assert_fails(2, "at least two", "stitch", self.views[0], "-o", self.output)
        self.assert_fails(2, "planar", "stitch", *self.views, "-o", self.output, "--projection", "planar")
        self.assert_fails(2, "exceeds JPEG", *pair, "-o", self.folder / "out.jpg", "--width", 70000)
        self.assert_fails(2, "--crop", *pair, "-o", self.output, "--crop", "--full-sphere")
        self.assert_fails(2, "name the photos", "stitch", "-o", self.output)
        self.assert_fails(2, "--filter", "bench", "--filter", "nothing")
        for flag, value in [
            ("--width", "0"),
            ("--width", "wide"),
            ("--projection", "cube"),
            ("--wat", "1"),
            ("--max-memory", "512"),
            ("--max-memory", "lots"),
        ]:
            self.assert_fails(2, flag, *pair, "-o", self.output, flag, value)

    def test_photos_that_do_not_overlap_have_no_answer(self):
        self.assert_fails(3, "do not overlap", "stitch", self.views[0], self.views[4], "-o", self.output)

    def test_a_named_device_is_never_replaced(self):
        pair = ["stitch", *self.views[:2], "-o", self.output]
        self.assert_fails(4, "cuda:99", *pair, "--device", "cuda:99")
        self.assert_fails(4, "opencl:99", *pair, device="opencl:99")
        self.assert_fails(2, "PIXMOOR_DEVICE", *pair, device="metal")
        self.assertEqual(pixmoor(*pair, "--device", "cpu", device="metal").returncode, 0)

    def test_lack_of_resources_keeps_the_earlier_output(self):
        pair = ["stitch", *self.views[:2], "-o", self.output]
        self.assert_fails(4, "--width", *pair, "--width", 900000)
        self.assert_fails(
            4, "out.png", *pair, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
        )

    def test_match_reports_points_that_fit_its_homography(self):
        report = self.report_of("match", *self.views[:2], "--max-features", 900, "-o", self.output)
        self.assertEqual(report["keypoints"], [900, 900])
        self.assertEqual(png_size(self.output), (1600, 600))
        h = report["homography"]
        fitting = 0
        for x, y, seen_x, seen_y in report["matches"]:
            moved = complex(h[0] * x + h[1] * y + h[2], h[3] * x + h[4] * y + h[5]) / (
                h[6] * x + h[7] * y + h[8]
            )
            fitting += abs(moved - complex(seen_x, seen_y)) < 3
        self.assertEqual(fitting, report["inliers"])
        self.assertGreater(fitting, 50)

    def test_match_of_unrelated_images_has_no_homography(self):
        report = self.report_of("match", self.views[0], self.views[4])
        self.assertEqual((report["homography"], report["inliers"]), (None, 0))

    def test_devices_explains_every_api(self):
        devices = self.report_of("devices")["devices"]
        self.assertEqual({d["id"].split(":")[0] for d in devices}, {"cuda", "vulkan", "opencl", "cpu"})
        self.assertTrue(all(d["usable"] != bool(d["problem"]) for d in devices))

    def test_doctor_tests_each_device(self):
        report = self.report_of("doctor")
        self.assertIn("libpng 1.", report["build"]["PNG"])
        usable = [device for device in report["devices"] if device["usable"]]
        self.assertEqual({device["self_test"] for device in usable}, {"passed"})
        self.assertTrue(all(device["driver"] for device in usable if device["id"] != "cpu:0"))

    def test_doctor_gives_the_remedy_for_missing_drivers(self):
        hidden = {"VK_ICD_FILENAMES": "/dev/null", "OCL_ICD_VENDORS": self.folder, "OCL_ICD_FILENAMES": ""}
        result = pixmoor("doctor", variables=hidden)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"vulkan +unavailable\n +problem .*install your GPU's")
        self.assertRegex(result.stdout, r"opencl +unavailable\n +problem .*install your GPU's")

    def test_guarded_memory_changes_no_pixel(self):
        pair = ["stitch", *self.views[:2], "--quiet", "--report", self.folder / "report.json", "-o"]
        pixmoor(*pair, self.folder / "plain.png")
        result = pixmoor(*pair, self.output, variables={"PIXMOOR_CHECK_MEMORY": "1"})
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(self.output.read_bytes(), (self.folder / "plain.png").read_bytes())
        self.assertGreater(json.loads((self.folder / "report.json").read_text())["guarded_blocks"], 10)

    def test_a_trace_has_the_stages_and_the_kernels(self):
        trace, small = self.folder / "trace.json", self.folder / "small.png"
        pixmoor("stitch", *self.views[:2], "--width", 200, "-o", small).check_returncode()
        result = pixmoor("match", small, small, "--trace", trace, device="opencl")
        self.assertEqual(result.returncode, 0, result.stderr)
        events = json.loads(trace.read_text())["traceEvents"]
        spans = {(event["cat"], event["name"]) for event in events if event["ph"] == "X"}
        self.assertLessEqual({("host", "features"), ("host", "sift"), ("device", "find_extrema")}, spans)
        self.assertIn("find_extrema", result.stderr)
        self.assertEqual(pixmoor("devices", "--trace", self.folder / "no/trace.json").returncode, 2)

    def test_bench_runs_every_case_on_generated_images(self):
        report = self.report_of("bench", "--seconds", 0, "--save", self.folder / "saved")
        names = [case["name"] for case in report["cases"]]
        self.assertIn("stitch_redrock", names)
        self.assertEqual(sorted(path.stem for path in (self.folder / "saved").iterdir()), sorted(names))
        self.assertTrue(all(c["runs"] > 0 and c["p99_ms"] >= c["median_ms"] for c in report["cases"]))
        self.assertTrue(report["gpu"])

    def test_bench_takes_other_photos_at_another_size(self):
        photos = self.folder / "photos"
        photos.mkdir()
        flags = ["--filter", "blend_pair", "--seconds", 0, "--photos", photos, "--save", self.folder]
        shutil.copy(self.views[0], photos)
        self.assert_fails(2, "at least two photos", "bench", *flags)
        shutil.copy(self.views[1], photos)
        self.report_of("bench", *flags, "--megapixels", 0.2)
        width, height = png_size(self.folder / "blend_pair.png")
        # The second layer adds 70% to the width.
        self.assertAlmostEqual(width * height / 1.7e6, 0.2, delta=0.005)


if __name__ == "__main__":
    unittest.main()
