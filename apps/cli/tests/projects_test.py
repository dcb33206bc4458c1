"""Projects, and the HTML report in a browser."""

import html
import json
import os
import re
import shutil
import unittest

from harness_test import CommandTest, pixmoor, png_size, released_samples, tool


class Projects(CommandTest):
    def test_a_project_renders_the_same_bytes_after_moving_with_its_photos(self):
        home = self.folder / "home"
        (home / "in").mkdir(parents=True)
        for view in self.views[:3]:
            shutil.copy(view, home / "in")
        self.report_of("stitch", home / "in", "-o", self.output, "--save-project", home / "p.json")
        moved = home.rename(self.folder / "moved")
        again = self.folder / "again.png"
        report = self.report_of("stitch", "--project", moved / "p.json", "-o", again, "--max-memory", "12M")
        self.assertEqual(again.read_bytes(), self.output.read_bytes())
        self.assertNotIn("features", report["timings_ms"])
        self.assertLess(report["peak_device_bytes"], 12 << 20)

        others = [self.folder / f"{index}.png" for index in range(3)]
        for view, other in zip(self.views, others, strict=False):
            tool("convert", view, "-resize", "50%", "-negate", other)
        report = self.report_of("stitch", *others, "--project", moved / "p.json", "-o", again)
        self.assertAlmostEqual(png_size(again)[0], png_size(self.output)[0] / 2, delta=1)
        self.assertEqual(report["panoramas"][0]["images"][2]["path"], str(others[2]))
        self.assert_fails(
            2,
            "also an input",
            "stitch",
            "--project",
            moved / "p.json",
            "-o",
            again,
            "--save-project",
            moved / "p.json",
        )

    def test_edited_exposures_are_used_until_a_photo_changes(self):
        photos = [shutil.copy(view, self.folder) for view in self.views[:2]]
        path = self.folder / "p.json"
        self.report_of("stitch", *photos, "-o", self.output, "--save-project", path)
        project = json.loads(path.read_text())
        self.assertEqual(project["version"], 2)
        self.assertGreater(len(project["panoramas"][0]["control_points"][0]["points"]), 20)
        project["panoramas"][0]["photometry"]["exposures"][1]["gain"] = [3, 3, 3]
        path.write_text(json.dumps(project))
        for gain, warnings in ((3, set()), (1, {"stale_project"})):
            report = self.report_of("stitch", "--project", path, "-o", self.output)
            self.assertAlmostEqual(report["panoramas"][0]["images"][1]["gain"][0], gain, delta=0.2)
            self.assertEqual({warning["code"] for warning in report["warnings"]}, warnings)
            tool("convert", self.views[0], "-quality", 70, photos[0])

    def test_released_projects_show_the_same_view(self):
        released = released_samples()
        for name in ("project-v1", "project-flat-v1"):
            flags = ["--width", 600, "--parallax", "off", "-o", self.output]
            self.report_of("stitch", "--project", released / f"{name}.json", *flags)
            self.assertGreater(self.report_of("compare", self.output, released / f"{name}.jpg")["psnr"], 30)

    def test_a_project_keeps_its_warps_and_the_page_shows_the_steps_without_them(self):
        photos = [self.views[0], self.folder / "waved.png"]
        tool("convert", self.views[1], "-wave", "6x400", "-shave", "0x12", photos[1])
        project, page = self.folder / "p.json", self.folder / "page.html"
        bent = self.report_of("stitch", *photos, "-o", self.output, "--save-project", project)
        again = ["stitch", "--project", project, "-o", self.folder / "again.png"]
        self.assertEqual(self.report_of(*again)["panoramas"][0]["seams"], bent["panoramas"][0]["seams"])
        self.assertEqual(again[-1].read_bytes(), self.output.read_bytes())

        straight = self.report_of(*again, "--parallax", "off", "--html", page)["panoramas"][0]["seams"]
        self.assertGreater(len(straight), len(bent["panoramas"][0]["seams"]))
        shown = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text())[1])["panoramas"][0]
        self.assertEqual(shown["steps"], straight)
        self.assertRegex(shown["seams"], r"^(M\d+,\d+[hv]1){50,}$")

        stored = json.loads(project.read_text())
        stored["panoramas"][0]["seams"]["warps"][1][2] += " x"
        project.write_text(json.dumps(stored))
        self.assert_fails(2, "warps[1][2]", *again)

    def test_the_page_shows_awkward_names_as_text(self):
        photos = self.folder / "in"
        photos.mkdir()
        names = [
            "<img src=x onerror=document.body.remove()>",
            "<!--<script>",
            "a&amp;'\"b ${c} REPORT_DATA",
            "日本\\",
        ]
        for name, view in zip(names, [*self.views[:3], self.views[6]], strict=True):
            shutil.copy(view, photos / f"{name}.jpg")
        shutil.copy(self.views[3], photos / os.fsdecode(b"caf\xe9.jpg"))
        (photos / "<").mkdir()
        shutil.copy(self.views[1], photos / "</script>.png")
        page = self.folder / "report.html"
        pixmoor("stitch", photos, photos / "<", "-o", self.output, "--html", page).check_returncode()

        # Presses a key, and notes where the view went and whether the picture loads.
        probe = """<script>
        const view = document.querySelector("svg"), before = view.getAttribute("viewBox");
        view.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
        const picture = new Image();
        const moved = view.getAttribute("viewBox") != before;
        picture.onload = () => document.title = `moved ${moved} ${picture.width}`;
        picture.src = view.querySelector("image").getAttribute("href");
        </script>"""
        page.write_bytes(page.read_bytes() + probe.encode())
        browser = [
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            f"--user-data-dir={self.folder}/b",
        ]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        dom = tool(*browser, *offline, "--virtual-time-budget=3000", "--dump-dom", page.as_uri(), timeout=120)
        self.assertIn(f"<title>moved true {png_size(self.output)[0]}</title>", dom)
        cells = [html.unescape(cell) for cell in re.findall(r'<td class="text">([^<]*)</td>', dom)]
        for name in [*(f"{name}.jpg" for name in names), "caf\ufffd.jpg", "</script>.png"]:
            self.assertIn(str(photos / name), cells)
        self.assertLessEqual({"it overlaps no other photo", "features"}, set(cells))
        self.assertEqual(len(re.findall(r'<path d="M[^"]+" data-photo=', dom)), 5)
        self.assertGreaterEqual(dom.count('stroke="hsl('), 4)


if __name__ == "__main__":
    unittest.main()
