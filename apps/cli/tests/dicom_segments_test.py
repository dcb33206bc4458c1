"""SEG, RTSTRUCT, label maps, overlay planes and shutters: where they lie, and how they are drawn."""

import unittest

from dicom_test import DicomTest, grey_levels
from dicom_writer_test import packed, write_dicom
from harness_test import tool

SIDE = 8
SQUARE = {"Rows": SIDE, "Columns": SIDE}
# Pure red and blue of sRGB, in DICOM's scaled CIELAB.
RED, BLUE = (34891, 53480, 50167), (21166, 53247, 5176)


def mask(inside, value=1):
    return bytes(value * inside(x, y) for y in range(SIDE) for x in range(SIDE))


class SegmentsTest(DicomTest):
    def setUp(self):
        """Each voxel holds 100 times its slice, plus 10 times its row, plus its column."""
        super().setUp()
        for k in range(4):
            pixels = packed("H", (100 * k + 10 * y + x for y in range(SIDE) for x in range(SIDE)))
            self.slice_at(k, 2 * k, Pixels=pixels, Centre=1000, Width=2, **SQUARE)

    def measured(self, path):
        found = self.report_of("dicom", "measure", self.folder / "in", "--segments", path)["segments"]
        return [(one["name"], one["count"], one.get("min"), one.get("max")) for one in found]

    def colours(self, path, *flags):
        """The colour at each (column, row) of a picture."""
        self.report_of("dicom", "render", path, "-o", self.output, "--overlay-opacity", 1, *flags)
        levels = list(map(int, tool("convert", self.output, "-compress", "none", "ppm:-").split()[4:]))
        return {(i % SIDE, i // SIDE): tuple(levels[3 * i : 3 * i + 3]) for i in range(SIDE * SIDE)}

    def write_seg(self, frames, **given):
        """Each frame is its segment's number, its z and its pixels."""
        groups = [
            {"PlanePosition": {"Position": (0, 0, z)}, "Segment": {"SegmentNumber": n}} for n, z, _ in frames
        ]
        segments = [
            {"Number": 1, "Label": "organ", "Lab": RED},
            {"Number": 2, "Label": "lesion", "Lab": BLUE},
        ]
        form = {
            "Modality": "SEG",
            "Allocated": 8,
            "Thickness": 2,
            "Frames": len(frames),
            "Segments": segments,
        }
        pixels = b"".join(frame[2] for frame in frames)
        return write_dicom(self.folder / "seg", PerFrame=groups, Pixels=pixels, **form | SQUARE | given)

    def test_a_seg_is_shown_whole_in_its_colours_with_the_smaller_on_top(self):
        organ, lesion = mask(lambda x, y: x < 6), mask(lambda x, y: 4 <= x < 7 and y == 2)
        path = self.write_seg([(1, 0, organ), (2, 4, lesion), (1, 4, organ)])
        self.assertEqual(self.measured(path), [("organ", 96, 0, 275), ("lesion", 3, 224, 226)])
        for picture in (
            self.colours(self.folder / "in", "--overlay", path, "--at=3.5,3.5,4"),
            self.colours(path, "--at=3.5,3.5,4"),
        ):
            self.assertEqual([picture[x, 2] for x in (0, 5, 7)], [(255, 0, 0), (0, 0, 255), (0, 0, 0)])
        between = self.colours(self.folder / "in", "--overlay", path, "--at=3.5,3.5,2")
        self.assertEqual(set(between.values()), {(0, 0, 0)})

    def test_a_fractional_seg_on_a_turned_and_coarser_grid(self):
        shares = mask(lambda x, y: x == 0 and y < 2, 200)[:-1] + bytes([100])
        grid = {"Orientation": (0, 1, 0, 1, 0, 0), "Spacing": (3, 3), "SegmentationType": "FRACTIONAL"}
        path = self.write_seg([(1, 2, shares)], **grid)
        self.assertEqual(self.measured(path), [("organ", 10, 100, 114), ("lesion", 0, None, None)])

    def test_contours_have_holes_and_may_lie_across_the_slices(self):
        def square(low, high, place):
            corners = [(low, low), (high, low), (high, high), (low, high)]
            return {
                "ContourType": "CLOSED_PLANAR",
                "Points": [part for u, v in corners for part in place(u, v)],
            }

        ring = [
            square(*sides, lambda x, y, z=z: (x, y, z)) for z in (2, 4) for sides in ((0.5, 5.5), (2.5, 3.5))
        ]
        upright = [square(0.5, 4.5, lambda y, z, x=x: (x, y, z)) for x in (5, 6, 7)]
        point = [{"ContourType": "POINT", "Points": (1, 1, 0)}]
        path = write_dicom(
            self.folder / "rs",
            SOPClassUID="1.2.840.10008.5.1.4.1.1.481.3",
            Modality="RTSTRUCT",
            Rois=[{"RoiNumber": n, "RoiName": name} for n, name in enumerate(("ring", "upright", "marker"))],
            RoiContours=[
                {"ContoursOf": n, "Contours": contours, "RoiColour": (10, 200, n)}
                for n, contours in enumerate((ring, upright, point))
            ],
        )
        self.assertEqual(self.measured(path), [("ring", 48, 111, 255), ("upright", 24, 115, 247)])
        picture = self.colours(self.folder / "in", "--overlay", path, "--at=3.5,3.5,2")
        self.assertEqual(
            [picture[x, 3] for x in (0, 2, 3, 6)], [(0, 0, 0), (10, 200, 0), (0, 0, 0), (10, 200, 1)]
        )
        self.assert_fails(2, "only contours", "dicom", "info", path)
        self.assert_fails(
            2,
            "input",
            "dicom",
            "measure",
            self.folder / "in",
            "--segments",
            path,
            "--report",
            path,
            "--force",
        )

    def test_a_contour_is_as_thick_as_the_slices_that_it_was_drawn_on(self):
        def counts(structures, **image):
            def contour(z):
                points = (0.5, 0.5, z, 2.5, 0.5, z, 2.5, 2.5, z, 0.5, 2.5, z)
                return {"ContourType": "CLOSED_PLANAR", "Points": points, **image}

            listed = [{"ContoursOf": 1, "Contours": list(map(contour, depths))} for depths in structures]
            path = write_dicom(self.folder / "rs", Modality="RTSTRUCT", RoiContours=listed)
            return [count // 4 for _, count, _, _ in self.measured(path)]

        for k in range(4, 20):
            self.slice_at(k, 2 * k, Pixels=bytes(128), SOPInstanceUID=f"2.25.0.{k}", **SQUARE)
        self.assertEqual(counts([[8], [16], [24], [30, 32]]), [1, 1, 1, 2])
        self.assertEqual(counts([[8, 14, 20], [32]]), [9, 3])
        self.assertEqual(counts([[8, 14, 20], [32]], ContourImage={"ImageUID": "2.25.0.4"}), [3, 1])

    def test_a_cut_seg_is_refused_by_name(self):
        path = self.write_seg([(1, 0, bytes(64))], SOPClassUID="1.2.840.10008.5.1.4.1.1.66.4")
        whole = path.read_bytes()
        for size in range(200, len(whole), 37):
            path.write_bytes(whole[:size])
            self.assert_fails(
                2, f"{path}: ", "dicom", "measure", self.folder / "in", "--segments", self.folder
            )

    def test_a_label_map_is_told_from_an_image_and_has_slicers_names(self):
        def write_nrrd(voxels, *lines):
            header = ["NRRD0004", "type: uchar", "dimension: 3", f"sizes: {SIDE} {SIDE} 4", "encoding: raw"]
            header += ["space: right-anterior-superior", "space origin: (-7,0,0)", *lines]
            header += ["space directions: (1,0,0) (0,-1,0) (0,0,2)", "", ""]
            (self.folder / "a.nrrd").write_bytes("\n".join(header).encode() + voxels)
            return self.folder / "a.nrrd"

        names = [
            "Segment0_Name:=left kidney",
            "Segment0_LabelValue:=9",
            "Segment0_Layer:=0",
            "Segment0_Color:=0 1 0",
        ]
        path = write_nrrd(mask(lambda x, y: x < 2, 9) + bytes(128) + mask(lambda x, y: y == 1, 4), *names)
        self.assertEqual(self.measured(path), [("label 4", 8, 310, 317), ("left kidney", 16, 6, 77)])
        self.assertEqual(
            self.colours(self.folder / "in", "--overlay", path, "--at=3.5,3.5,0")[7, 0], (0, 255, 0)
        )
        image = write_nrrd(bytes(range(256)))
        report = self.report_of("dicom", "render", self.folder / "in", "--overlay", image, "-o", self.output)
        self.assertNotIn("segments", report)

    def drawn(self, level, *flags, **given):
        """The pixels of that level, in a picture of grey 100."""
        path = write_dicom(
            self.folder / "a", Pixels=packed("H", [100] * 64), Centre=128, Width=256, **SQUARE, **given
        )
        self.report_of("dicom", "render", path, "-o", self.output, *flags)
        self.assertEqual(set(self.exported(path)[1]), {100})
        return {(i % SIDE, i // SIDE) for i, found in enumerate(grey_levels(self.output)) if found == level}

    def test_overlay_planes_are_white_at_their_origin(self):
        plane = {"OverlayRows": 2, "OverlayColumns": 3, "OverlayData": bytes([0b111001, 0])}
        self.assertEqual(self.drawn(255, OverlayOrigin=(2, 5), **plane), {(4, 1), (4, 2), (5, 2), (6, 2)})
        self.assertEqual(self.drawn(255, OverlayOrigin=(0, 0), **plane), {(0, 0), (1, 0)})
        self.assertEqual(self.drawn(255, "--no-graphics", OverlayOrigin=(1, 1), **plane), set())

    def test_a_shutter_leaves_what_is_inside_all_its_shapes(self):
        box = {"ShutterLeft": 3, "ShutterRight": 4, "ShutterTop": 2, "ShutterBottom": 3}
        circle = {"ShutterCentre": (2, 5), "ShutterRadius": 1}
        self.assertEqual(self.drawn(100, Shutter="RECTANGULAR", **box), {(2, 1), (3, 1), (2, 2), (3, 2)})
        self.assertEqual(self.drawn(100, Shutter=("RECTANGULAR", "CIRCULAR"), **box, **circle), {(3, 1)})
        shown = self.drawn(100, Shutter="POLYGONAL", ShutterVertices=(0, 0, 0, 9, 4, 0))
        self.assertTrue({(0, 0), (5, 0), (1, 2)} <= shown and not {(7, 0), (2, 2), (0, 4)} & shown, shown)


if __name__ == "__main__":
    unittest.main()
