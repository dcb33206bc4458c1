"""The editor under Xvfb, driven by real mouse events. KEEP=FOLDER keeps its screenshots."""

import json
import math
import os
import shutil
import sys
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "cli/tests"))
sys.path.insert(0, str(Path(__file__).parent.parent / "window"))
from harness_test import CommandTest, pixmoor, tool
from window_test import WindowTest

WIDTH, HEIGHT, PANEL = 1199, 800, 299
FOV = (170, 60)
OBJECT = (560, 330)  # In the second photo, where the third overlaps it.
IS_MAGENTA = "r > g + 0.4 && b > g + 0.4"


def turned(matrix, ray, *, back=False):
    return [sum(matrix[3 * j + i if back else 3 * i + j] * ray[j] for j in range(3)) for i in range(3)]


def ray_of(camera, pixel):
    return turned(camera["rotation"], (pixel[0] - 399.5, pixel[1] - 299.5, camera["focal_px"]))


def pixel_of(camera, ray):
    x, y, z = turned(camera["rotation"], ray, back=True)
    return 399.5 + camera["focal_px"] * x / z, 299.5 + camera["focal_px"] * y / z


def in_view(framing, ray):
    """The longitude and the latitude of a direction."""
    ray = list(ray)
    for name, i, j in (("yaw", 2, 0), ("pitch", 1, 2), ("roll", 0, 1)):
        cosine, sine = math.cos(math.radians(framing[name])), math.sin(math.radians(framing[name]))
        ray[i], ray[j] = cosine * ray[i] + sine * ray[j], cosine * ray[j] - sine * ray[i]
    return math.atan2(ray[0], ray[2]), math.atan2(ray[1], math.hypot(ray[0], ray[2]))


def on_screen(offset, whole, pane):
    """Where a place lies in a pane that fits the whole, given its offset from the middle."""
    left, top, width, height = pane
    step = 1.04 * max(whole[0] / width, whole[1] / height)
    return int(left + width / 2 + offset[0] / step), int(top + height / 2 + offset[1] / step)


def magenta_in(picture):
    small = ["-alpha", "off", "-sample", "25%", "-fx", IS_MAGENTA]
    printed = tool("convert", picture, *small, "-format", "%[fx:mean*w*h]", "info:")
    return round(float(printed.split()[-1]))  # ImageMagick 7 prints a line of its own first.


class EditorTest(WindowTest, CommandTest):
    command = ("edit", f"--size={WIDTH}x{HEIGHT}")
    title = "pixmoor edit"

    def setUp(self):
        super().setUp()
        self.photos = self.folder / "day out"
        self.photos.mkdir()
        self.saved, self.unsaved = self.photos / "panorama.json", self.photos / "panorama.unsaved.json"
        for view in self.views[:3]:
            shutil.copy(view, self.photos)
        disc = "circle {},{} {},{}".format(*OBJECT, OBJECT[0] + 22, OBJECT[1])
        tool("mogrify", "-fill", "magenta", "-draw", disc, self.photos / self.views[1].name)
        tilted = ["--pitch=4", "--roll=-6", "--fov={}x{}".format(*FOV), "--yaw=20"]
        self.report_of("stitch", self.photos, "-o", self.output, "--save-project", self.saved, *tilted)
        shutil.copy(self.views[3], self.photos)

    def panorama(self, path):
        return json.loads(path.read_text())["panoramas"][0]

    def await_change(self, holds):
        """Each change is kept beside the project at once."""
        deadline = time.monotonic() + 60
        while not (self.unsaved.exists() and holds(found := self.panorama(self.unsaved))):
            self.assertLess(time.monotonic(), deadline)
            self.assertIsNone(self.program.poll())
            time.sleep(0.05)
        return found

    def in_panorama(self, panorama, ray, share_of_height=1):
        pane = (PANEL, 0, WIDTH - PANEL, int(HEIGHT * share_of_height))
        return on_screen(in_view(panorama["framing"], ray), [math.radians(angle) for angle in FOV], pane)

    def in_photo(self, side, pixel):
        width, top = (WIDTH - PANEL) // 2, int(HEIGHT * 0.4)
        pane = (PANEL + side * width, top, width, HEIGHT - top)
        return on_screen((pixel[0] - 399.5, pixel[1] - 299.5), (800, 600), pane)

    def look(self, name):
        if "KEEP" in os.environ:
            time.sleep(1.5)
            tool("import", "-silent", "-window", self.window, Path(os.environ["KEEP"], name + ".png"))

    def test_a_panorama_is_levelled_mended_joined_saved_and_rendered(self):
        self.assertGreater(magenta_in(self.output), 50)
        panorama = self.panorama(self.saved)
        self.open(self.photos, "-o", "exported.png", device="cpu")
        tool("xdotool", "key", "2")
        self.look("1-tilted")
        for x, z in ((-0.6, 1), (1, 0.3)):
            before = panorama["framing"]
            self.drag(self.in_panorama(panorama, (x, -0.4, z)), self.in_panorama(panorama, (x, 0.4, z)))
            panorama = self.await_change(lambda found, before=before: found["framing"] != before)
        self.assertLess(abs(panorama["framing"]["pitch"]) + abs(panorama["framing"]["roll"]), 0.8)
        self.look("2-level")

        tool("xdotool", "key", "4", "bracketleft")
        x, y = self.in_panorama(panorama, ray_of(panorama["images"][1], OBJECT), 0.6)
        self.await_pixel((x, y), lambda found: found[0] > found[1] + 100)
        self.drag((x - 3, y), (x + 6, y))
        self.await_pixel((x, y), lambda found: found[0] < found[1] + 100 and sum(found) > 100)
        self.await_change(lambda found: "masks" in found["images"][1])
        self.look("3-removed")

        truth = json.loads((self.demo / "report.json").read_text())["panoramas"][0]["images"]
        tool("xdotool", "key", "6")
        self.move(self.in_panorama(panorama, ray_of(panorama["images"][2], (500, 300)), 0.4), "click", 1)
        for count, pixel in enumerate(((590, 330), (760, 260)), 1):
            x, y = pixel_of(truth[3], ray_of(truth[2], pixel))
            self.move(self.in_photo(0, pixel), "click", 1)
            self.move(self.in_photo(1, (x + 9, y - 7)), "click", 1)
            panorama = self.await_change(
                lambda found, count=count: len(found["control_points"][-1]["points"]) == count
            )
        images = panorama["images"]
        for pixel in ((600, 100), (780, 550)):
            found, expected = (pixel_of(own[3], ray_of(own[2], pixel)) for own in (images, truth))
            self.assertLess(math.dist(found, expected), 4)
        self.look("4-joined")

        tool("xdotool", "key", "1", "s", "o")
        self.drag((700, 400), (640, 300))
        self.await_change(lambda found: found["framing"]["pitch"] < -10)
        self.look("5-dragged")
        tool("xdotool", "key", "ctrl+z")
        self.await_change(lambda found: found == panorama)
        tool("xdotool", "key", "n")
        self.look("6-worst")
        tool("xdotool", "key", "ctrl+e", "key", "ctrl+q")
        self.look("7-closing")
        tool("xdotool", "key", "Return")
        self.finish()
        self.assertEqual(self.panorama(self.saved), panorama)
        self.assertFalse(self.unsaved.exists())
        report = self.report_of("stitch", "--project", self.saved, "-o", self.output)
        self.assertEqual((report["warnings"], report["left_out"]), ([], []))
        self.assertEqual(self.output.read_bytes(), (self.folder / "exported.png").read_bytes())
        self.assertEqual(magenta_in(self.output), 0)
        middle = ["-gravity", "center", "-crop", "80x30%+0+0", "-alpha", "extract", "-format", "%[fx:minima]"]
        self.assertEqual(tool("convert", self.output, *middle, "info:"), "1")

    def test_work_outlives_a_crash(self):
        before = self.saved.read_bytes()
        self.open(self.saved)
        self.drag((700, 400), (600, 400))
        moved = self.await_change(lambda found: found["framing"]["yaw"] > 30)
        self.program.kill()
        self.program.communicate()
        self.assertEqual(self.saved.read_bytes(), before)
        self.open(self.photos)
        tool("xdotool", "key", "ctrl+s", "key", "ctrl+q")
        self.finish()
        self.assertEqual(self.panorama(self.saved), moved)

    def test_a_flag_takes_the_place_of_a_saved_exposure_mode(self):
        usual, off = self.output.read_bytes(), self.photos / "off.json"
        self.report_of(
            "stitch", "--project", self.saved, "-o", self.output, "--exposure=off", "--save-project", off
        )
        unchanged = self.output.read_bytes()
        self.assertNotEqual(unchanged, usual)
        for flags, expected in (([], unchanged), (["--exposure=auto"], usual)):
            self.report_of("stitch", "--project", off, "-o", self.output, *flags)
            self.assertTrue(self.output.read_bytes() == expected, flags)

    def test_a_project_opens_without_a_photo_that_was_deleted(self):
        (self.photos / self.views[0].name).unlink()
        self.open(self.photos)
        tool("xdotool", "key", "ctrl+s", "key", "ctrl+q")
        self.finish()
        left = self.panorama(self.saved)
        self.assertEqual([image["path"] for image in left["images"]], [view.name for view in self.views[1:3]])
        self.assertEqual([(pair["a"], pair["b"]) for pair in left["control_points"]], [(0, 1)])

    def test_a_stroke_that_keeps_waits_for_the_chosen_photo(self):
        panorama = self.panorama(self.saved)
        self.open(self.photos)
        tool("xdotool", "key", "5")
        first, last = (ray_of(panorama["images"][i], (x, 300)) for i, x in ((0, 100), (2, 750)))
        self.move(self.in_panorama(panorama, last, 0.6), "click", 3)
        self.drag(self.in_panorama(panorama, first, 0.6), self.in_panorama(panorama, last, 0.6))
        painted = self.await_change(lambda found: any("masks" in image for image in found["images"]))
        self.assertEqual(["masks" in image for image in painted["images"]], [False, False, True])

    def test_it_runs_off_screen_and_says_what_is_wrong(self):
        report = self.report_of("edit", self.photos, "--offscreen=3", "--size=500x300")
        self.assertLessEqual({"drag_ms", "stroke_ms", "stroke_settled_ms"}, set(report))
        self.assertFalse(self.unsaved.exists())
        self.assertIn("no panorama 2", pixmoor("edit", self.saved, "--offscreen=1", "--panorama=2").stderr)
        self.assert_fails(2, "absent.json", "edit", self.folder / "absent.json")


if __name__ == "__main__":
    unittest.main()
