"""The viewer of --web, opened from disk in Chromium."""

import json
import math
import shutil
import unittest

from browser_test import Browser
from harness_test import CommandTest, pixmoor, tool


@unittest.skipUnless(shutil.which("chromium"), "Chromium is absent")
class Viewer(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project = cls.demo / "ring.json"
        ring = ["--fov", "360x180", "--save-project", cls.project]
        pixmoor("stitch", *cls.views, "--web", cls.demo / "a ring #1", *ring).check_returncode()
        cls.browser = Browser(cls.demo / "browser")
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])

    def open(self, folder, *size, **options):
        self.browser.open(folder / "index.html", *size, **options)
        return self.view()

    def view(self):
        self.browser.wait_until("!isFrameDue && canvas.getAttribute('aria-busy') === 'false'")
        return self.browser.value_of("({...panorama, ...view})")

    def likeness(self, picture):
        self.view()
        self.browser.value_of("document.querySelector('nav').style.display = 'none'")
        self.browser.screenshot(self.folder / "screen.png")
        return self.report_of("compare", self.folder / "screen.png", picture)["psnr"]

    def test_it_shows_what_a_planar_render_does_even_across_the_join(self):
        self.open(self.demo / "a ring #1", 480, 320)
        for yaw, pitch in (0, 0), (180, 0), (-70, 12):
            framing = ["--yaw", yaw, "--pitch", pitch, "--fov", "40x27.28", "--width", 480]
            self.report_of("stitch", "--project", self.project, "-o", self.output, *framing)
            self.browser.value_of(f"""view.x = ({math.radians(yaw)} - sphere.left) / sphere.step[0];
                view.y = ({math.radians(-pitch)} - sphere.top) / sphere.step[1];
                view.zoom = zoomFor(480, {math.radians(40)}); redraw()""")
            self.assertGreater(self.likeness(self.output), 30, yaw)
        addresses = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual({address.split(":")[0] for address in addresses} - {"data"}, {"file"})
        self.assertEqual(self.browser.seen("Network.loadingFailed"), [])

    def test_fingers_drag_flick_and_pinch(self):
        first = self.open(self.demo / "a ring #1", 300, 500, is_phone=True)
        step = first["sphere"]["step"][0]
        self.browser.swipe((150, 250, 50, 290))
        dragged = self.view()
        turn = [math.atan(pixels * step / first["zoom"]) / step for pixels in (100, -40)]
        self.assertAlmostEqual(dragged["x"] - first["x"], turn[0], delta=1)
        self.assertAlmostEqual(dragged["y"] - first["y"], turn[1], delta=1)
        self.browser.swipe((120, 250, 60, 250), (180, 250, 240, 250))
        pinched = self.view()
        self.assertAlmostEqual(pinched["zoom"] / first["zoom"], 3, delta=0.01)
        self.assertAlmostEqual(pinched["x"], dragged["x"], delta=1)
        self.assertEqual(self.browser.value_of("visualViewport.scale"), 1)
        self.browser.swipe((150, 250, 50, 250), rests=False)
        self.assertGreater(self.view()["x"] - pinched["x"], 2 * 100 / pinched["zoom"])

    def test_the_mouse_the_wheel_and_the_keys_move_the_view_round_the_circle(self):
        first = self.open(self.demo / "a ring #1", 400, 300)
        self.browser.drag(200, 150, 300, 150)
        self.assertLess(self.view()["x"], first["x"] - 50)
        self.browser.turn_wheel(200, 150, -120)
        self.browser.wait_until(f"view.zoom > {1.2 * first['zoom']}")
        self.browser.press("Home")
        self.assertEqual(self.view(), first)
        self.browser.press("ArrowRight", 14)
        self.assertLess(self.view()["x"], first["x"])
        self.browser.press("ArrowUp", 8)
        self.assertEqual(self.view()["y"], 0)

    def test_the_view_stays_inside_a_partial_panorama(self):
        self.report_of("stitch", *self.views[:3], "--web", self.folder / "web", "--crop")
        self.open(self.folder / "web", 400, 300)
        self.browser.press("-", 10)
        for keys in ("ArrowLeft", "ArrowUp"), ("ArrowRight", "ArrowDown"):
            for key in keys:
                self.browser.press(key, 25)
            view = self.view()
            self.assertEqual(view["x"] < view["width"] / 2, keys[0] == "ArrowLeft")
            self.browser.screenshot(self.output)
            black = tool("convert", self.output, "-threshold", "1%", "-format", "%[fx:1-mean]", "info:")
            self.assertLess(float(black), 0.002)

    def test_a_flat_mosaic_fits_the_screen_and_zooms_to_its_pixels(self):
        parts = [self.folder / f"part {x}.png" for x in (0, 250)]
        for part, x in zip(parts, (0, 250), strict=True):
            tool("convert", self.views[0], "-crop", f"390x400+{x}+0", "+repage", part)
        self.report_of("stitch", *parts, "--model", "flat", "--web", self.folder / "web", "-o", self.output)
        view = self.open(self.folder / "web", 320, 300)
        self.assertEqual((view["width"], view["levels"], view["zoom"]), (640, 2, 0.5))
        self.browser.value_of("move(centre, centre, 2)")
        self.browser.drag(310, 290, 10, 10)
        corner = self.folder / "corner.png"
        tool("convert", self.output, "-gravity", "SouthEast", "-crop", "320x300+0+0", "+repage", corner)
        self.assertGreater(self.likeness(corner), 35)

    def test_a_crop_that_was_drawn_is_all_that_is_published(self):
        project = json.loads(self.project.read_text())
        project["panoramas"][0]["framing"] = {
            "projection": "planar",
            "fov": [60, 40],
            "window": [0.5, 0, 1, 0.5],
        }
        cropped = self.demo / "cropped.json"
        cropped.write_text(json.dumps(project))
        outputs = ["-o", self.output, "--web", self.folder / "web", "--cube", self.folder / "cube"]
        report = self.report_of("stitch", "--project", cropped, *outputs, "--width=240")
        self.assertEqual([warning["code"] for warning in report["warnings"]], ["uncropped_cube"])
        view = self.open(self.folder / "web", 240, report["panoramas"][0]["height"])
        self.assertEqual((view["width"], view["sphere"]), (240, None))
        self.assertGreater(self.likeness(self.output), 30)

    def test_a_page_without_its_tiles_says_so(self):
        shutil.copy(self.demo / "a ring #1/index.html", self.folder)
        self.open(self.folder, 400, 300)
        self.assertIn("Keep the folder", self.browser.value_of("document.body.innerText"))


if __name__ == "__main__":
    unittest.main()
