"""The viewer under Xvfb and a window manager, driven by real mouse events, with Vulkan's validation on."""

import math
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "cli/tests"))
sys.path.insert(0, str(Path(__file__).parent.parent / "window"))
from dicom_writer_test import packed, write_ball, write_dicom
from harness_test import png_size, tool
from window_test import WindowTest

# In a window of 901x602, beside a panel of 299, each view is 300 pixels a side.
AXIAL, CORONAL, SAGITTAL, VOLUME = (449, 150), (751, 150), (449, 452), (751, 452)
PIXEL_MM = 49 / 300
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def beside(place, right=0, down=0):
    return place[0] + right, place[1] + down


def is_marked(colour):
    return colour[0] > colour[2] + 50


class ViewerTest(WindowTest):
    command = ("view", "--size=901x602")
    title = "medical device"

    def close(self):
        tool("xdotool", "key", "q")
        return self.finish()

    def test_the_views_are_linked_and_the_mouse_changes_them(self):
        self.open(write_ball(self.folder / "ball"))
        # The ball lies to the patient's left, which is the screen's right.
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        self.await_pixel(beside(AXIAL, -80, 20), BLACK)
        self.await_pixel(beside(VOLUME, 25), lambda found: found[0] > found[2] > 100)
        self.move(beside(AXIAL, -110, -30), "click", 1)
        self.await_pixel(beside(SAGITTAL, 20, 20), BLACK)
        self.move(beside(AXIAL, 30, 18), "click", 1)
        self.await_pixel(beside(SAGITTAL, 40, 20), WHITE)
        tool("xdotool", "click", "--repeat", 9, "--delay", 10, 4)
        self.await_pixel(beside(AXIAL, 60, 40), BLACK)
        self.drag(beside(CORONAL, -60, 130), beside(CORONAL, -60, -130), button=3)
        self.drag(beside(SAGITTAL, -60, 60), beside(SAGITTAL, -30, 60), button=2)
        self.drag(VOLUME, beside(VOLUME, 163))
        self.move(CORONAL, "keydown", "ctrl", "click", 4, "keyup", "ctrl")
        self.drag(beside(AXIAL, 130, 18), beside(AXIAL, 130, 118))
        report = self.close()

        self.assertLess(math.dist(report["crosshair"], (30.5 * PIXEL_MM, 18.5 * PIXEL_MM, 16)), 0.01)
        self.assertAlmostEqual(report["window"][0], 40 - 400 * 260 / 325, 1)
        self.assertAlmostEqual(report["pixel_mm"][0] / report["pixel_mm"][1], 1.15, 3)
        self.assertLess(math.dist(report["normals"][3:6], (-math.sqrt(0.5), math.sqrt(0.5), 0)), 0.01)
        self.assertLess(math.dist(report["normals"][9:], (1, 0, 0)), 0.01)
        self.assertEqual((report["route"], report["device"]), ("direct", "vulkan:0"))
        self.assertGreater(report["latency_ms"]["p50"], 0)
        self.assertTrue(all(report["stage_ms"]))
        # Tables go up for each frame, but no voxels, and no pictures come down.
        self.assertLess(report["bytes_after_load"], 45000 + 3600 * report["frames"])
        self.assertLess(report["transfers"]["to_host_bytes"], 2000 + 4 * report["frames"])

    def test_it_measures_and_survives_resizing_and_minimising(self):
        self.open(write_ball(self.folder / "ball"), "--present", "immediate", device="cpu")
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        tool("xdotool", "key", 5)
        self.drag(beside(AXIAL, -100, -100), beside(AXIAL, 20, -10))
        tool("xdotool", "key", 6)
        self.drag(beside(CORONAL, -10, -40), beside(CORONAL, 50, 20))
        for on_a_mark in (beside(AXIAL, -40, -55), beside(CORONAL, 49, -10)):
            self.await_pixel(on_a_mark, is_marked)
        for width, height in [(70, 64), (1201, 802)]:
            tool(
                "xdotool", "windowsize", "--sync", self.window, width, height, "windowmove", self.window, 0, 0
            )
        self.await_pixel((524 + 110, 230), WHITE)
        tool(
            "xdotool",
            "windowminimize",
            "--sync",
            self.window,
            "windowactivate",
            "--sync",
            self.window,
            timeout=60,
        )
        self.move((1000, 250), "key", "s")
        self.await_pixel((524 + 110, 230), WHITE)
        report = self.close()

        self.assertAlmostEqual(report["ruler_mm"], 150 * PIXEL_MM, 3)
        self.assertEqual((report["roi"][1:], report["cursor_value"]), ([1000, 0], 1000))
        self.assertAlmostEqual(report["roi"][0], math.pi * (30 * PIXEL_MM) ** 2 / 2, delta=4)
        screenshot = self.folder / "pixmoor-view-1.png"
        self.assertEqual((png_size(screenshot), self.pixel((634, 230), screenshot)), ((1201, 802), WHITE))

    def test_marks_are_listed_changed_saved_and_opened_again(self):
        ball = write_ball(self.folder / "ball")
        self.open(ball, device="cpu")
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        # This puts the axial plane between two slices, where scrolling never stops.
        self.move(beside(CORONAL, 0, 16), "click", 1, "key", 5)
        on_ruler = beside(AXIAL, -70, -60)
        self.drag(beside(AXIAL, -100, -60), beside(AXIAL, -40, -60))
        self.await_pixel(on_ruler, is_marked)
        tool("xdotool", "click", 4)
        self.await_pixel(on_ruler, BLACK)
        tool("xdotool", "click", 5)
        self.await_pixel(on_ruler, is_marked)
        self.drag(beside(SAGITTAL, -90, 90), beside(SAGITTAL, 60, 90))
        tool("xdotool", "key", 7)
        self.drag(beside(SAGITTAL, 100, -90), beside(SAGITTAL, 40, -90))
        self.move(beside(SAGITTAL, 80, -50), "click", 1, "key", 6)
        self.drag(beside(CORONAL, -10, -40), beside(CORONAL, 50, 20))
        # All its voxels are alike, so the histogram is one bar at the left.
        self.await_pixel((14, 360), is_marked)
        tool("xdotool", "key", 1)
        self.drag(beside(SAGITTAL, 60, 90), beside(SAGITTAL, 30, 90))
        tool("xdotool", "key", "c", "z")
        marks = self.close()["marks"]
        expected = [60 * PIXEL_MM, 120 * PIXEL_MM, 45, math.pi * (30 * PIXEL_MM) ** 2]
        self.assertEqual([mark["kind"] for mark in marks], ["ruler", "ruler", "angle", "area"])
        for mark, value in zip(marks, expected, strict=True):
            self.assertAlmostEqual(mark["measures"][0]["value"], value, 3)

        self.open(ball, device="cpu")
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        self.assertEqual(self.pixel(on_ruler), BLACK)
        self.move((100, 214), "click", 1)
        self.await_pixel(beside(AXIAL, -90, -60), is_marked)
        tool("xdotool", "key", "Delete")
        self.assertEqual(self.close()["marks"], marks[1:])

    def test_the_3d_view_is_cropped_and_its_transfer_function_edited(self):
        self.open(write_ball(self.folder / "ball"), device="cpu")
        self.await_pixel(beside(VOLUME, 50), lambda found: found[2] > 50)
        self.move((100, 239), "click", 1)  # folds the planes' controls away
        self.drag((155, 437), (55, 437))
        self.await_pixel(beside(VOLUME, 50), BLACK)
        # A point at the far left of the graph gives the air some opacity.
        self.drag((60, 320), (14, 340))
        self.await_pixel(beside(VOLUME, -100, 100), lambda found: found != BLACK)
        tool("xdotool", "key", "t")
        self.await_pixel((700, 66), lambda found: found[2] > found[0] + 30)  # the title of the tags' window
        report = self.close()
        self.assertEqual(report["crop"], [0, 50, 0, 100, 0, 100])
        self.assertEqual((len(report["transfer"]), report["transfer"][0]), (10, -1000))

    def test_segments_are_listed_and_can_be_hidden(self):
        header = b"NRRD0004\ntype: uint8\nsizes: 49 49 24\nencoding: raw\n"
        header += b"Segment0_Name:=a\nSegment0_Color:=0 1 0\n\n"
        (self.folder / "mask.nrrd").write_bytes(header + b"\1" * 49 * 49 * 24)
        self.open(write_ball(self.folder / "ball"), "--segments", "mask.nrrd", "--overlay-opacity=1")
        self.await_pixel(beside(AXIAL, 80, 20), (0, 255, 0))
        self.move((17, 263), "click", 1)
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        self.close()

    def test_a_series_is_picked_from_the_list_and_played(self):
        write_ball(self.folder / "in")
        frames = bytes([255, 0, 0] * 15 + [0, 0, 255] * 15)
        form = {"Samples": 3, "Photometric": "RGB", "Allocated": 8, "Position": None, "Orientation": None}
        write_dicom(
            self.folder / "in/clip",
            SeriesInstanceUID="2.25.9",
            Frames=2,
            FrameTime=300,
            Pixels=frames,
            **form,
        )
        self.open(self.folder / "in")
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        self.move((100, 72), "click", 1)
        self.await_pixel((600, 300), (255, 0, 0))
        tool("xdotool", "key", "space")
        for colour in [(0, 0, 255), (255, 0, 0)]:
            self.await_pixel((600, 300), colour)
        self.assertEqual(self.close()["series"], 2)

    def test_slices_that_arrive_are_shown(self):
        self.open(write_ball(self.folder / "in", [*range(4), 23]), "--follow")
        self.await_pixel((5, 300), lambda found: found != BLACK)
        self.assertEqual(self.pixel(beside(CORONAL, 40, 20)), BLACK)
        write_ball(self.folder / "later", range(4, 23)).rename(self.folder / "in/later")
        self.await_pixel(beside(CORONAL, 40, 20), WHITE)
        self.assertEqual(self.close()["slices"], 24)

    def test_it_draws_on_vulkan_1_1(self):
        self.open(write_ball(self.folder / "ball"), on_phone=True)
        self.await_pixel(beside(AXIAL, 80, 20), WHITE)
        self.await_pixel(beside(AXIAL, -80, 20), BLACK)
        self.await_pixel(beside(VOLUME, 25), lambda found: found[0] > found[2] > 100)
        self.assertIn("phone_layer", Path(f"/proc/{self.program.pid}/maps").read_text())
        self.assertEqual(self.close()["route"], "direct")

    def test_off_screen_it_needs_no_display_and_keeps_levels_exactly(self):
        path = write_dicom(self.folder / "a", Pixels=packed("H", [77] * 15), Centre=128, Width=256)
        no_display = {"DISPLAY": "", "XDG_RUNTIME_DIR": str(self.folder)}
        self.assert_fails(4, "--offscreen", "view", path, variables=no_display)
        self.start(path, "--offscreen", "1", "--screenshot", self.output, device="opencl")
        self.assertEqual(self.finish()["frames"], 1)
        self.assertEqual(self.pixel((600, 300), self.output), (77, 77, 77))


if __name__ == "__main__":
    unittest.main()
