"""Hugin projects, both ways, against Hugin's own tools."""

import array
import json
import math
import re
import shutil
import statistics
import subprocess
import unittest

from harness_test import CommandTest, FolderTest, png_size, tool

PROGRAMS = ("nona", "pto_gen", "pto_var", "pto_mask", "pano_modify", "checkpto", "autooptimiser")
needs_hugin = unittest.skipUnless(all(map(shutil.which, PROGRAMS)), "Hugin's tools are absent")

WIDTH, HEIGHT = 200, 150
LEVELS_PER_PIXEL = 200


class Picture:
    def __init__(self, path):
        self.width, self.height = png_size(path)
        command = ["convert", path, "-depth", "16", "-endian", "LSB", "rgba:-"]
        values = array.array("H", subprocess.run(command, capture_output=True, check=True).stdout)
        self.red, self.green, self.blue = (values[channel::4] for channel in range(3))
        self.covered = [alpha > 0 for alpha in values[3::4]]

    def place(self, i):
        """Where a pixel lies in its ramp."""
        return complex(self.red[i], self.green[i]) / LEVELS_PER_PIXEL

    def photo(self, x, y):
        i = y * self.width + x
        return round(self.blue[i] / 10000) if self.covered[i] else None


def largest_shift(ours, theirs):
    """How far apart two panoramas of ramps show any point, in their own pixels."""
    width, shifts = ours.width, []
    for y in range(3, ours.height - 3, 2):
        for x in range(3, width - 3, 2):
            i = y * width + x
            # Interpolation bends a ramp at its edges.
            around = {theirs.photo(x + dx, y + dy) for dx in (-3, 0, 3) for dy in (-3, 0, 3)}
            if around != {ours.photo(x, y)} or None in around:
                continue
            across = (theirs.place(i + 1) - theirs.place(i - 1)) / 2
            down = (theirs.place(i + width) - theirs.place(i - width)) / 2
            error = (ours.place(i) - theirs.place(i)).conjugate()
            area = abs((across.conjugate() * down).imag)
            shifts.append(math.hypot((error * across).imag, (error * down).imag) / area)
    assert len(shifts) > 500
    return max(shifts)


def edge_gap(ours, theirs):
    """How many pixels apart the edges of what they show lie at most, up to 9."""
    gap = 0
    for i, (one, other) in enumerate(zip(ours.covered, theirs.covered, strict=True)):
        y, x = divmod(i, ours.width)
        for picture, wanted in ((ours, other), (theirs, one)) if one != other else ():
            while gap < 9 and not any(
                # The edge may lie just outside the picture.
                not (0 <= row < ours.height and 0 <= column < ours.width)
                or picture.covered[row * ours.width + column] == wanted
                for row in range(y - gap, y + gap + 1)
                for column in range(x - gap, x + gap + 1)
            ):
                gap += 1
    return gap


def messages(report, code):
    return " ".join(warning["message"] for warning in report["warnings"] if warning["code"] == code)


@needs_hugin
class Ramps(FolderTest):
    """A ramp's red and green tell each pixel's place, and its blue the photo, so shifts are read directly."""

    def setUp(self):
        super().setUp()
        self.project = self.folder / "hugin.pto"
        self.photos = [self.folder / f"{index}.tif" for index in range(3)]
        for index, photo in enumerate(self.photos):
            values = array.array("H")
            for y in range(HEIGHT):
                for x in range(WIDTH):
                    values.extend(
                        (9000 + LEVELS_PER_PIXEL * x, 9000 + LEVELS_PER_PIXEL * y, 10000 * (index + 1))
                    )
            raw = photo.with_suffix(".rgb")
            raw.write_bytes(values.tobytes())
            tool("convert", "-size", f"{WIDTH}x{HEIGHT}", "-depth", 16, "-endian", "LSB", raw, photo)

    def edit(self, program, *arguments):
        tool(program, *arguments, "-o", self.project, self.project)

    def generate(self, variables="y0=-50,p0=8,r0=5,y1=2,p1=-10,y2=55,r2=-12", lens=0, fov=40, stack=1):
        """By default the photos do not overlap, so nothing is blended."""
        tool("pto_gen", "-p", lens, "-f", fov, "-s", stack, "-o", self.project, *self.photos)
        self.edit("pto_var", "--set", variables)
        self.view(2, 160, "420x180")

    def view(self, projection, fov, canvas, *flags):
        self.edit("pano_modify", "-p", projection, *flags)
        self.edit("pano_modify", f"--fov={fov}", f"--canvas={canvas}")

    def mask(self, image, kind, corners):
        path = self.folder / "mask.msk"
        path.write_text(f'# w{WIDTH} h{HEIGHT}\nk i0 t{kind} p"{corners}"\n')
        self.edit("pto_mask", f"--mask={path}@{image}")

    def turn_on_its_side(self, index, orientation):
        tool("exiftool", f"-Orientation#={orientation}", self.photos[index])

    def render(self, project, *flags):
        plain = ["--exposure", "off", "--parallax", "off", "-o", self.output]
        return self.report_of("stitch", "--project", project, *plain, *flags)

    def nona(self, project):
        # A linear response leaves the ramps as they are.
        linear = self.folder / "linear.pto"
        linear.write_text(re.sub(r"(?m)^i ", "i Rt1 ", project.read_text()))
        tool("nona", "-m", "PNG", "-p", "UINT16", "-o", self.folder / "nona.png", linear)
        return Picture(self.folder / "nona.png")

    def assert_agree(self, ours, theirs):
        self.assertEqual((ours.width, ours.height), (theirs.width, theirs.height))
        shift, gap = largest_shift(ours, theirs), edge_gap(ours, theirs)
        self.assertLess(shift, 1)
        self.assertLessEqual(gap, 1)

    def assert_carried(self, project=None, *flags):
        """Our panorama is nona's, of the project and of our export. Returns the report."""
        exported = self.folder / "exported.pto"
        report = self.render(project or self.project, "--save-project", exported, *flags)
        self.assertEqual(report["warnings"], [])
        ours = Picture(self.output)
        for path in (exported,) if project else (self.project, exported):
            self.assert_agree(ours, self.nona(path))
        return report

    def as_json(self, change):
        path = self.folder / "p.json"
        self.render(self.project, "--save-project", path)
        project = json.loads(path.read_text())
        panorama = project["panoramas"][0]
        del panorama["seams"], panorama["photometry"]
        change(panorama)
        path.write_text(json.dumps(project))
        return path

    def test_each_projection_with_its_size_and_crop(self):
        self.generate()
        self.edit("pto_var", "--set", "a=0.01,b=-0.03,c=0.02,d=3,e=-2")
        for number, name, fov, flags in (
            (0, "planar", 130, ()),
            (1, "cylindrical", 160, ()),
            (2, "spherical", 360, ()),
            (4, "stereographic", 160, ()),
            (5, "mercator", 160, ()),
            (6, "transverse_mercator", 140, ()),
            (16, "panini", 160, ()),
            (19, "panini", 160, ("--projection-parameter=60 0 0",)),
            (19, "panini", 160, ("--projection-parameter=125 0 0",)),
        ):
            with self.subTest(number=number, flags=flags):
                # With two odd sides, nona leaves a hole in the middle of a stereographic view.
                self.view(number, fov, "801x401" if fov == 360 else "401x200", *flags)
                self.edit("pano_modify", "--crop=" + ("250,570,140,261" if fov == 360 else "30,390,25,160"))
                self.assertEqual(self.assert_carried()["panoramas"][0]["projection"].replace("-", "_"), name)

    def test_each_lens_past_90_degrees_and_round_crops(self):
        for lens, crop in ((3, None), (21, None), (10, None), (2, "30,170,5,145"), (2, "45,165,10,130")):
            with self.subTest(lens=lens, crop=crop):
                self.photos = self.photos[:1]
                self.generate("y=10,p=5,r=20,b=-0.01", lens, fov=170)
                self.view(2, 360, "360x180")
                if crop:
                    self.edit("pto_var", f"--crop={crop}")
                self.assert_carried()

    def test_crops_masks_and_unticked_photos(self):
        self.turn_on_its_side(0, 6)
        self.turn_on_its_side(1, 8)
        self.generate()
        self.edit("pto_var", "--crop=i0=20,170,10,120")
        # Hugin fills the middle of a star, which the even-odd rule would not.
        self.mask(1, 0, "100 15 135 130 40 55 160 55 65 130")
        self.mask(2, 4, "-10 100 60 110 40 160 -10 160")
        self.assert_carried()
        self.assertIn(" S20,170,10,120 ", (self.folder / "exported.pto").read_text())
        self.project.write_text(self.project.read_text().replace("cropFactor=1", "cropFactor=1 disabled", 1))
        images = self.assert_carried()["panoramas"][0]["images"]
        self.assertEqual([image["shown"] for image in images], [False, True, True])

    def test_masks_of_a_stack(self):
        self.photos[1] = shutil.copy(self.photos[0], self.folder / "copy.tif")
        self.generate("y0=-30,y1=-27,r1=4,y2=30", stack=2)
        self.mask(0, 2, "50 40 150 30 120 110")
        self.render(self.project)
        self.assertLessEqual(edge_gap(Picture(self.output), self.nona(self.project)), 1)

    def test_included_parts_are_shown(self):
        self.generate("y0=-50,y1=0,y2=15")
        # This lies at the edge of the photo, and near the middle of the next.
        corners, places = "150 50 195 50 195 100 150 100", [(x, y) for x in (242, 256) for y in (80, 100)]
        plain, exported = self.project.read_text(), self.folder / "exported.pto"
        self.render(self.project)
        self.assertIn(3, {Picture(self.output).photo(*place) for place in places})
        for kind in (1, 3):
            self.project.write_text(plain)
            self.mask(1, kind, corners)
            self.render(self.project, "--save-project", exported)
            for picture in (Picture(self.output), self.nona(self.project), self.nona(exported)):
                self.assertEqual({picture.photo(*place) for place in places}, {2})

    def test_shear_and_translation_in_a_ring(self):
        self.turn_on_its_side(2, 6)
        for variables in (
            "g=12,t=-7,b=0.02,d=4",
            "TrX0=0.03,TrY0=-0.02,TrZ0=0.05,Tpy0=-120,TrX1=0.04,TrZ2=-0.05,Tpy2=110,Tpp2=10,g=3",
            "p1=-60,TrX1=0.2,TrY1=-0.1,TrZ1=-0.5,Tpp1=-90",
        ):
            with self.subTest(variables=variables):
                self.generate("y0=-120,r0=5,y2=120,p2=10", fov=60)
                self.edit("pto_var", "--set", variables)
                self.view(2, 360, "480x180")
                self.assertEqual(self.assert_carried()["panoramas"][0]["model"], "rotation")

    def test_a_mosaic_is_a_flat_scene_on_a_plane(self):
        self.generate("TrX0=-0.9,r0=6,TrY1=0.1,y1=4,TrX2=0.9,TrZ2=0.1,p2=5,b=0.02,g=4")
        for projection, model in ((0, "flat"), (2, "rotation")):
            self.view(projection, 110, "420x180")
            self.assertEqual(self.assert_carried()["panoramas"][0]["model"], model)

    def test_a_mosaic_may_be_seen_from_very_near(self):
        self.generate("TrX0=-0.9,TrX2=0.9,TrZ=-0.995", fov=178)
        self.view(0, 110, "420x180")
        self.assertEqual(self.assert_carried()["panoramas"][0]["model"], "flat")

    def test_our_views_go_to_hugin(self):
        self.generate()
        path = self.as_json(lambda panorama: panorama.pop("framing"))
        for flags in (
            ("--yaw", 20, "--pitch", -10, "--roll", 8, "--fov", "100x60", "--width", 301),
            ("--yaw", 150, "--projection", "spherical", "--width", 401),
            ("--projection", "panini", "--width", 400),
            ("--projection", "stereographic", "--pitch", 20, "--width", 400),
        ):
            with self.subTest(flags=flags):
                self.assert_carried(path, *flags)

    def test_strokes_and_overruled_masks_go_to_hugin(self):
        def paint(panorama):
            ring = [[100 + 45 * math.cos(turn / 3), 75 + 45 * math.sin(turn / 3)] for turn in range(20)]
            star = [[100, 15], [135, 130], [40, 55], [160, 55], [65, 130]]
            first, second, third = panorama["images"]
            first["masks"] = [{"kind": "remove", "points": ring, "radius_px": 9}]
            second["masks"] = [{"kind": "remove", "points": star, "radius_px": 0}]
            third["masks"] = [
                {"kind": "remove", "points": [[30, 30], [170, 30], [170, 120], [30, 120]], "radius_px": 0},
                {"kind": "keep", "points": [[10, 75], [120, 75]], "radius_px": 15},
            ]

        self.generate()
        self.assert_carried(self.as_json(paint))

    def test_control_points_go_there_and_back(self):
        self.turn_on_its_side(1, 6)
        self.generate("y0=-25,y2=25")
        points = ["c n0 N1 x180.5 y20 X55 Y21.25 t0", "c n1 N2 x170 y100 X44 Y99 t0"]
        others = ["c n0 N0 x10 y10 X10 Y100 t1", "c n0 N1 x900 y10 X10 Y100 t0"]
        self.project.write_text(self.project.read_text() + "\n".join(points + others))
        exported, ours = self.folder / "exported.pto", self.folder / "p.json"
        report = self.render(self.project, "--save-project", exported, "--save-project", ours)
        self.assertRegex(messages(report, "pto_not_carried"), "straight lines are left out: 1 .* two photos")
        self.assertEqual(re.findall("(?m)^c .*", exported.read_text()), points)
        pair = json.loads(ours.read_text())["panoramas"][0]["control_points"][0]
        self.assertEqual(pair["points"][0][:4], [180.5, 20, HEIGHT - 1 - 21.25, 55])

    def test_what_is_not_carried_is_named(self):
        self.generate()
        plain = self.project.read_text()
        for edit, code, text in (
            (("pano_modify", "-p", 7), "pto_not_carried", "f7 (sinusoidal)"),
            (("pano_modify", "-p", 12), "pto_not_carried", "f12"),
            (("pano_modify", "-p", 19, "--projection-parameter=100 30 0"), "pto_not_carried", "tops"),
            (("pano_modify", "-p", 0, "--fov=179"), "pto_not_carried", "179 degrees"),
            (("pto_var", "--set", "y2=85,TrX2=0.01"), "pto_not_carried", "plane (Tpy, Tpp) of 2.tif"),
            (("pto_var", "--set", "Eev1=1,Vb=-0.2"), "pto_photometry", "exposure, vignetting"),
        ):
            with self.subTest(edit=edit):
                self.project.write_text(plain)
                self.edit(*edit)
                self.assertIn(text, messages(self.render(self.project), code))
        self.project.write_text(plain)
        report = self.render(self.project, "--crop", "--save-project", self.folder / "exported.pto")
        self.assertIn("does not hold --crop", messages(report, "pto_not_carried"))
        for old, new, text in (
            (" f0 ", " f8 ", "f8 (orthographic)"),
            (" f0 ", " f19 ", "write f21 or f0"),
            (" TrZ0 ", " TrZ-2 ", "0.tif: its translation"),
            ("m i0", 'k i3 t0 p"1 1 9 9 1 9"', "line 4: the mask is for image 3"),
        ):
            self.project.write_text(plain.replace(old, new, 1))
            self.assert_fails(2, text, "stitch", "--project", self.project, "-o", self.output)


@needs_hugin
class Stitches(CommandTest):
    def assert_hugin_optimises(self, project, lenses):
        """Hugin's optimiser finds the points in place, and leaves them there."""
        facts = tool("checkpto", project)
        self.assertIn("All images are connected", facts)
        self.assertRegex(tool("checkpto", "--print-lens-info", project), rf"(?i)\b{lenses} lens")
        optimised = self.folder / "optimised.pto"
        tool("autooptimiser", "-n", "-o", optimised, project)
        for path in (project, optimised):
            error = float(re.search(r"Mean error\s*: (\S+)", tool("checkpto", path))[1])
            self.assertLess(error, 0.5)

    def test_hugin_optimises_our_project(self):
        project, ours = self.folder / "p.pto", self.folder / "p.json"
        saves = ["-o", self.output, "--save-project", project]
        images = self.report_of("stitch", *self.views, *saves)["panoramas"][0]["images"]
        self.assert_hugin_optimises(project, lenses=1)
        text = project.read_text()
        self.assertEqual(text.count(" v=0 "), len(self.views) - 1)
        self.assertIn("\nv v0\n", text)
        stops = [math.log2(image["gain"][1]) for image in images]
        self.assertGreater(max(stops) - min(stops), 0.1)
        for written, expected in zip(re.findall(r" Eev(\S+)", text), stops, strict=True):
            self.assertAlmostEqual(float(written), expected, delta=0.05)
        tool("autooptimiser", "-a", "-m", "-l", "-s", "-o", self.folder / "all.pto", project)

        self.report_of("stitch", "--project", project, "-o", self.output, "--save-project", ours)
        stored = json.loads(ours.read_text())
        del stored["panoramas"][0]["control_points"]
        ours.write_text(json.dumps(stored))
        self.report_of("stitch", "--project", ours, *saves)
        self.assert_hugin_optimises(project, lenses=1)

    def test_nona_applies_our_exposures(self):
        ours, theirs, nona = (self.folder / name for name in ("p.json", "p.pto", "nona.png"))
        photo = self.folder / "grey.png"
        tool("convert", "-size", "200x150", "xc:rgb(120,110,130)", f"PNG24:{photo}")
        theirs.write_text('p f0 w200 h150 v50\ni w200 h150 f0 v50 d6 n"grey.png"\n')
        self.report_of("stitch", "--project", theirs, "-o", self.output, "--save-project", ours)
        theirs.unlink()
        project = json.loads(ours.read_text())
        photometry = project["panoramas"][0]["photometry"]
        photometry["exposures"][0].update(gain=[1.6, 1.3, 0.8], vignetting=[-0.3, -0.1])
        for gamma, shoulder in ((2.4, 0), (2.4, 0.9), (1.9, 0)):
            photometry.update(gamma=gamma, shoulder=shoulder)
            ours.write_text(json.dumps(project))
            self.report_of("stitch", "--project", ours, "-o", self.output, "--save-project", theirs)
            tool("nona", "-m", "PNG", "-o", nona, theirs)
            one, other = Picture(self.output), Picture(nona)
            places = [y * 200 + x for x in range(2, 200, 15) for y in range(2, 150, 29)]
            pairs = ((one.red, other.red), (one.green, other.green), (one.blue, other.blue))
            miss = max(abs(a[i] - b[i]) for a, b in pairs for i in places) / 257
            self.assertGreater(one.red[places[0]] / 257, 160)
            self.assertLessEqual(miss, 4)

    def assert_nona_agrees(self, *arguments):
        project, theirs = self.folder / "p.pto", self.folder / "nona.png"
        self.report_of("stitch", *arguments, "-o", self.output, "--save-project", project)
        tool("nona", "-m", "PNG", "-o", theirs, project)
        self.assertEqual(png_size(theirs), png_size(self.output))
        imported = self.folder / "imported.png"
        self.report_of("stitch", "--project", project, "-o", imported)
        for other in (
            (theirs,) if "--projection" in arguments or "--width" in arguments else (theirs, imported)
        ):
            matches = self.report_of("match", self.output, other)["matches"]
            gaps = sorted(abs(complex(x - u, y - v)) for x, y, u, v in matches)
            self.assertGreater(len(gaps), 200)
            self.assertLess(statistics.quantiles(gaps, n=10)[8], 1 if other == imported else 0.6, arguments)

    def test_nona_renders_our_layout(self):
        # The middle photo is stored on its side, and all have distortion.
        photos = [self.folder / f"{index}.jpg" for index in range(3)]
        for index, photo in enumerate(photos):
            turn = ["-rotate", -90] if index == 1 else []
            tool("convert", self.views[index], "-distort", "Barrel", "0 0.015 0", *turn, photo)
        tool("exiftool", "-Orientation#=6", photos[1])
        self.assert_nona_agrees(*photos)
        self.assert_nona_agrees(*self.views, "--width", 1800)
        for projection in ("planar", "mercator", "stereographic"):
            self.assert_nona_agrees(*photos[:2], "--projection", projection)

    def test_nona_agrees_on_each_kind_of_fisheye(self):
        for lens in ("fisheye", "equisolid", "stereographic"):
            self.assert_nona_agrees(*self.views[:2], "--lens", lens, "--projection", "spherical")

    def test_a_fisheyes_circle_goes_to_hugin_and_back(self):
        ours, theirs, nona = (self.folder / name for name in ("p.json", "p.pto", "nona.png"))
        self.report_of(
            "stitch", *self.views[:2], "--lens", "fisheye", "-o", self.output, "--save-project", ours
        )
        project = json.loads(ours.read_text())
        for image in project["panoramas"][0]["images"]:
            # The frame is then more than 360 degrees wide, as a dual fisheye's is.
            image.update(lens="fisheye", circle_radius_px=200, focal_px=image["width"] / 7)
            image.update(distortion=0, odd_distortion=[0, 0])
        ours.write_text(json.dumps(project))
        self.report_of("stitch", "--project", ours, "-o", self.output, "--save-project", theirs)
        tool("nona", "-m", "PNG", "-o", nona, theirs)
        covered = [float(tool("identify", "-format", "%[fx:mean.a]", path)) for path in (self.output, nona)]
        self.assertAlmostEqual(*covered, delta=0.02)
        self.report_of("stitch", "--project", theirs, "-o", self.output, "--save-project", ours)
        image = json.loads(ours.read_text())["panoramas"][0]["images"][0]
        self.assertEqual(image["circle_radius_px"], 200)
        self.assertAlmostEqual(image["focal_px"], image["width"] / 7, places=3)

    def test_nona_renders_a_flat_scene(self):
        tiles = [self.folder / f"{index}.png" for index in range(3)]
        for index, tile in enumerate(tiles):
            tool(
                "convert",
                self.views[0],
                "-distort",
                "SRT",
                f"{1 + index / 50} {3 * index}",
                "-crop",
                f"380x400+{20 + 190 * index}+150",
                "+repage",
                tile,
            )
        self.assertEqual(self.report_of("stitch", *tiles, "-o", self.output)["panoramas"][0]["model"], "flat")
        self.assert_nona_agrees(*tiles)
        self.assert_hugin_optimises(self.folder / "p.pto", lenses=1)


if __name__ == "__main__":
    unittest.main()
