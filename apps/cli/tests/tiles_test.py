"""Tiles from a microscope: the hints, and what of their files reaches the mosaic."""

import itertools
import json
import os
import random
import struct
import unittest
import zlib
from pathlib import Path

from harness_test import FolderTest, png_size

WIDTH, HEIGHT = 128, 96
CORNERS = [(0, 0), (106, 2), (1, 78), (108, 80)]
MOSAIC = (108 + WIDTH, 80 + HEIGHT)
DESCRIPTION, SAMPLES, X_RESOLUTION, UNIT, SOFTWARE = 270, 277, 282, 296, 305


def make_slide(seed, level):
    """Rows of smooth noise around a level."""
    draw = random.Random(seed)
    rows = [[level * draw.uniform(0.2, 1.8) for _ in range(MOSAIC[0] + 2)] for _ in range(MOSAIC[1] + 2)]
    for _ in range(2):
        rows = list(
            zip(*([sum(row[x : x + 3]) / 3 for x in range(len(row) - 2)] for row in rows), strict=True)
        )
    return [[round(value) for value in row] for row in rows]


SLIDES = [make_slide(seed, level) for seed, level in enumerate((2000, 500, 9000, 1200))]
BLANK = [[100] * MOSAIC[0]] * MOSAIC[1]


def write_tiff(
    path, pages, corner, *, photometric=1, description="", resolution=0, unit=1, extra=0, software=""
):
    """Each page is a list of slides, one for each sample of a pixel."""
    left, top = corner
    data, link = bytearray(b"II*\0\0\0\0\0"), 4
    for slides in pages:
        values = [s[top + y][left + x] for y in range(HEIGHT) for x in range(WIDTH) for s in slides]
        tags = {256: WIDTH, 257: HEIGHT, 258: 16, 262: photometric, 273: len(data), SAMPLES: len(slides)}
        tags |= {279: 2 * len(values), UNIT: unit} | ({338: extra} if extra else {})
        entries = [(tag, 4, 1, value) for tag, value in tags.items()]
        data += struct.pack(f"<{len(values)}H", *values)
        if resolution:
            entries += [(tag, 5, 1, len(data)) for tag in (X_RESOLUTION, X_RESOLUTION + 1)]
            data += struct.pack("<II", round(1000 * resolution), 1000)
        for tag, text in ((DESCRIPTION, description), (SOFTWARE, software)):
            if text:
                entries.append((tag, 2, len(text.encode()) + 1, len(data)))
                data += text.encode() + b"\0"
        data[link : link + 4] = struct.pack("<I", len(data))
        data += struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *e) for e in sorted(entries))
        link = len(data)
        data += bytes(4)
    path.write_bytes(data)


def read_tiff(path):
    """The tags of each page, with its rows of 16 bits under "rows" if it is grey."""
    data, pages = path.read_bytes(), []
    (at,) = struct.unpack_from("<I", data, 4)
    while at:
        tags, (entries,) = {}, struct.unpack_from("<H", data, at)
        for entry in range(at + 2, at + 2 + 12 * entries, 12):
            tag, kind, count, offset = struct.unpack_from("<HHII", data, entry)
            form = "<" + {3: f"{count}H", 4: f"{count}I", 5: f"{2 * count}I"}.get(kind, f"{count}s")
            tags[tag] = struct.unpack_from(form, data, offset if struct.calcsize(form) > 4 else entry + 8)
        if tags[SAMPLES] == (1,):
            plain = b"".join(
                zlib.decompress(data[a : a + n]) for a, n in zip(tags[273], tags[279], strict=True)
            )
            differences = struct.iter_unpack(f"<{tags[256][0]}H", plain)
            tags["rows"] = [[value % 65536 for value in itertools.accumulate(row)] for row in differences]
        pages.append(tags)
        (at,) = struct.unpack_from("<I", data, at + 2 + 12 * entries)
    return pages


def pixel_size_um(page):
    assert page[UNIT] == (3,)
    return 1e4 * page[X_RESOLUTION][1] / page[X_RESOLUTION][0]


class TilesTest(FolderTest):
    def write_tiles(self, pages, **how):
        self.tiles = self.folder / "in"
        self.tiles.mkdir(exist_ok=True)
        for number, corner in enumerate(CORNERS, 8):
            write_tiff(self.tiles / f"t{number}.tif", pages, corner, **how)

    def stitch(self, name, *flags, warnings=()):
        report = self.report_of("stitch", self.tiles, "-o", self.folder / name, *flags)
        self.assertEqual([warning["code"] for warning in report["warnings"]], list(warnings))
        self.assertEqual(len(report["panoramas"][0]["images"]), len(CORNERS))
        return self.folder / name

    def assert_shows(self, pages, slides):
        self.assertEqual(len(pages), len(slides))
        for page, slide in zip(pages, slides, strict=True):
            self.assertEqual((page[256][0], page[257][0]), MOSAIC)
            inside = itertools.product(range(4, MOSAIC[1] - 4), range(4, MOSAIC[0] - 4))
            self.assertLess(max(abs(page["rows"][y][x] / slide[y][x] - 1) for y, x in inside), 0.03)


class Files(TilesTest):
    def test_grey_stays_grey_with_its_values_and_its_pixel_size(self):
        self.write_tiles([SLIDES[:1]], resolution=1e4 / 0.325, unit=3)
        pages = read_tiff(self.stitch("out.tif"))
        self.assert_shows(pages, SLIDES[:1])
        self.assertAlmostEqual(pixel_size_um(pages[0]), 0.325, 6)
        halved = read_tiff(self.stitch("out.tif", "--width", MOSAIC[0] // 2))
        self.assertAlmostEqual(pixel_size_um(halved[0]), 0.65, 3)

        png = self.stitch("out.png").read_bytes()
        self.assertEqual(tuple(png[24:26]), (16, 4))  # grey with alpha
        self.assertIn(b"pHYs" + struct.pack(">IIB", 3076923, 3076923, 1), png)
        self.assertEqual(self.stitch("out.png", "--crop").read_bytes()[25], 0)
        self.stitch("out.jpg", warnings=["unused_pixel_size"])

    def test_a_screens_resolution_is_no_pixel_size(self):
        self.write_tiles([SLIDES[:1]], resolution=72, unit=2)
        tags = read_tiff(self.stitch("out.tif"))[0]
        self.assertEqual((tags[X_RESOLUTION], tags[UNIT]), ((1, 1), (1,)))  # the unit 1 is none

    def test_every_sample_of_a_pixel_becomes_a_page(self):
        mislabelled_alpha = {"photometric": 2, "extra": 2, "software": "tifffile.py"}
        for count, how in ((2, {}), (4, {}), (4, {"photometric": 2}), (4, mislabelled_alpha)):
            with self.subTest(count=count, **how):
                self.write_tiles([SLIDES[:count]], **how)
                self.assert_shows(read_tiff(self.stitch("out.tif")), SLIDES[:count])
        png = self.stitch("out.png", warnings=["unused_channels"])
        self.assertEqual(png.read_bytes()[25], 6)  # still in colour

    def test_an_imagej_stack_is_joined_by_whichever_channel_has_detail(self):
        slides = [BLANK, *SLIDES[:2]]
        text = "ImageJ=1.54f\nimages=3\nchannels=3\nunit=\\u00B5m\n"
        self.write_tiles([[slide] for slide in slides], description=text, resolution=2)
        pages = read_tiff(self.stitch("out.tif"))
        self.assert_shows(pages, slides)
        self.assertIn(b"\nchannels=3\nslices=1\n", pages[0][DESCRIPTION][0])
        self.assertAlmostEqual(pixel_size_um(pages[0]), 0.5, 6)
        whole = (self.folder / "out.tif").read_bytes()
        self.assertEqual(self.stitch("out.tif", "--max-memory", "2M").read_bytes(), whole)
        self.stitch("out.png", warnings=["unused_channels"])

    def test_an_ome_stack_keeps_its_axes_and_names(self):
        text = (
            '<OME><Image><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="2" SizeT="1" PhysicalSizeX="250" '
            'PhysicalSizeXUnit="nm" PhysicalSizeY="0.25" PhysicalSizeZ="1.5"><Channel Name="DAPI"/>'
            '<Channel Name="GFP"/></Pixels></Image></OME>'
        )
        self.write_tiles([[slide] for slide in SLIDES], description=text)
        pages = read_tiff(self.stitch("out.tif"))
        self.assert_shows(pages, [SLIDES[i] for i in (0, 2, 1, 3)])
        for part in (b'"XYCZT"', b'SizeC="2" SizeZ="2"', b'SizeY="0.25" PhysicalSizeZ="1.5"', b'Name="GFP"'):
            self.assertIn(part, pages[0][DESCRIPTION][0])

    def test_tiles_whose_pages_differ_in_number_give_the_first_and_say_so(self):
        self.write_tiles([SLIDES[:1]])
        write_tiff(self.tiles / "t8.tif", [SLIDES[:1], SLIDES[1:2]], CORNERS[0])
        self.assert_shows(read_tiff(self.stitch("out.tif", warnings=["unused_pages"])), SLIDES[:1])


class Hints(TilesTest):
    def setUp(self):
        super().setUp()
        self.write_tiles([SLIDES[:1]])
        write_tiff(self.tiles / "t11.tif", [[BLANK]], CORNERS[3])

    def test_a_grid_places_a_blank_tile_whose_number_sorts_otherwise_as_text(self):
        files = sorted(self.tiles.iterdir())
        report = self.report_of("stitch", *files, "--grid", "2x2", "-o", self.output)
        (warning,) = report["warnings"]
        self.assertEqual(warning["code"], "placed_by_pattern")
        self.assertTrue(warning["message"].startswith(f"{self.tiles / 't11.tif'}:"))
        self.assertEqual(png_size(self.output), (107 + WIDTH, MOSAIC[1]))

    def test_positions_place_it_too(self):
        lines = [f"t{number}.tif; ; ({x}.0, {y}.0)\n" for number, (x, y) in enumerate(CORNERS, 8)]
        positions = self.tiles / "TileConfiguration.txt"
        positions.write_text("dim = 2\n" + "".join(lines))
        self.stitch("out.png", "--positions", positions, warnings=["placed_by_pattern"])
        self.assertEqual(png_size(self.output), MOSAIC)

    def test_bad_hints_are_refused(self):
        for text, *flags in (
            ("such as 5x4", "--grid", "4"),
            ("such as 5x4", "--grid", "0x4"),
            ("--grid 3x2 has 6 tiles, but there are 4", "--grid", "3x2"),
            ("--grid is for the tiles of a flat scene", "--grid", "2x2", "--full-sphere"),
            ("absent.txt", "--positions", self.folder / "absent.txt"),
        ):
            self.assert_fails(2, text, "stitch", self.tiles, "-o", self.output, *flags)


class RealTiles(FolderTest):
    def panorama_of(self, name):
        tiles = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent")) / "tiles" / name
        if not tiles.exists():
            self.skipTest(f"$PIXMOOR_TEST_DATA has no tiles/{name}")
        project = self.folder / "project.json"
        report = self.report_of("stitch", tiles, "-o", self.output, "--width", 600, "--save-project", project)
        self.assertEqual((report["warnings"], len(report["panoramas"])), ([], 1))
        return json.loads(project.read_text())["panoramas"][0]

    def test_the_mist_tiles_which_are_cut_from_one_picture_lie_whole_pixels_apart(self):
        places = [image["homography"][2:6:3] for image in self.panorama_of("mist")["images"]]
        offsets = [own - first for place in places for own, first in zip(place, places[0], strict=True)]
        self.assertEqual(len(places), 25)
        self.assertLess(max(abs(offset - round(offset)) for offset in offsets), 0.1)

    def test_the_zircon_tiles_make_one_row(self):
        pairs = [(overlap["a"], overlap["b"]) for overlap in self.panorama_of("zircon")["overlaps"]]
        self.assertEqual(pairs, list(itertools.pairwise(range(11))))


if __name__ == "__main__":
    unittest.main()
