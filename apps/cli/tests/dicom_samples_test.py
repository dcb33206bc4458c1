"""The series in the test data's dicom-more, each with its known answer."""

import os
import unittest
from pathlib import Path

from dicom_test import DicomTest, grey_levels
from dicom_writer_test import read_nifti

MORE = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent")) / "dicom-more"
MADE_UP = MORE / "made-up"


@unittest.skipUnless(MORE.exists(), "the real data is absent")
class SamplesTest(DicomTest):
    def rendered(self, path, *flags):
        self.report_of("dicom", "render", path, "-o", self.output, *flags)
        return grey_levels(self.output)

    def test_a_mosaic_has_the_voxels_and_the_places_of_its_reference(self):
        reference = read_nifti(MORE / "mosaic/expected.nii.gz")
        columns, rows, slices = reference.sizes[:3]
        indices = range(0, columns * rows * slices, 997)
        points = []
        for i in indices:
            voxel = (i % columns, i // columns % rows, i // columns // rows, 1)
            x, y, z = (sum(reference.affine[4 * row + k] * voxel[k] for k in range(4)) for row in range(3))
            points.append((-x, -y, z))
        for found, i in zip(self.probed(MORE / "mosaic/series", *points), indices, strict=True):
            self.assertAlmostEqual(found, reference.values[i], delta=0.5)

    def test_suv_inside_each_reference_structure(self):
        for folder in sorted((MORE / "suv").iterdir()):
            flags = ("--units", "suv", "--segments", folder / "RS")
            [found] = self.report_of("dicom", "measure", folder / "PT", *flags)["segments"]
            self.assertEqual([round(found[name], 2) for name in ("min", "max")], [0.2, 4], folder)
            values = self.exported(folder / "PT", "--units", "suv")[1]
            inside = sorted(value for value in values if value > 0)
            self.assertEqual(round(inside[len(inside) // 2], 2), 1, folder)

    def test_a_seg_agrees_with_its_label_map_and_all_segments_are_shown(self):
        def segments(command, name, *flags):
            flags = ("--segments", MORE / "seg" / name, *flags)
            return self.report_of("dicom", command, MORE / "seg/ct-3slice", *flags)["segments"]

        [liver], [labels] = segments("measure", "liver.dcm"), segments("measure", "liver_seg.nrrd")
        self.assertEqual((liver["name"], liver["colour"]), ("Liver", [221, 130, 101]))
        self.assertEqual((liver["count"], liver["mean"]), (labels["count"], labels["mean"]))
        self.assertEqual(len(segments("render", "partial_overlaps.dcm", "-o", self.output)), 5)

    def test_order(self):
        shape, values = self.exported(MADE_UP / "philips-dwi", "--time", "all")
        size = len(values) // shape[0]
        volumes = [sorted(set(values[start : start + size])) for start in range(0, len(values), size)]
        self.assertEqual(sorted(volumes), [[0], [10], [20], [30]])
        found = [(one["part"], one["time_points"]) for one in self.series_in(MADE_UP / "mr-mag-phase")]
        self.assertEqual(sorted(found), [("magnitude", 3), ("phase", 3)])

    def test_values(self):
        for name, value, unit in [
            ("nul-photometric", 5, None),
            ("rt-dose", 60, "Gy"),
            ("map-real-world", 8e-4, None),
        ]:
            report = self.report_of("dicom", "measure", MADE_UP / name)
            self.assertEqual(report["unit"], unit)
            self.assertAlmostEqual(report["min"] / value, 1, 6)
            self.assertAlmostEqual(report["max"] / value, 1, 6)
        self.assertEqual(set(self.rendered(MADE_UP / "nul-inverse")), {255})
        points = [f"--at=10,10,{z}" for z in (13.9, 14.1, 69.9, 70.1)]
        values = self.report_of("dicom", "probe", MADE_UP / "mr-two-slabs", *points)["values"]
        self.assertEqual([value is None for value in values], [False, True, True, False])

    def test_the_bars_have_their_lengths(self):
        for name, lengths in [("us-two-regions", [20, 20]), ("mg-magnified", [10])]:
            (_, _, columns), values = self.exported(MADE_UP / name)
            brightest = max(values)
            row = values.index(brightest) // columns
            is_bar = [False, *(value == brightest for value in values[row * columns :][:columns]), False]
            edges = [x - 0.5 for x in range(columns + 1) if is_bar[x] != is_bar[x + 1]]
            lines = [
                f"--line={left},{row},{right},{row}"
                for left, right in zip(edges[::2], edges[1::2], strict=True)
            ]
            found = [self.report_of("dicom", "measure", MADE_UP / name, line)["length"][0] for line in lines]
            self.assertEqual(
                [(round(one["value"], 3), one["unit"]) for one in found], [(mm, "mm") for mm in lengths]
            )

    def test_the_overlay_plane_is_an_l(self):
        plain = self.rendered(MADE_UP / "overlay-plane", "--no-graphics")
        levels = self.rendered(MADE_UP / "overlay-plane")
        drawn = {(i % 64, i // 64) for i, level in enumerate(levels) if level != plain[i]}
        (left, *_, right), (top, *_, bottom) = (sorted(axis) for axis in zip(*drawn, strict=True))
        corners = [(left, top), (left, bottom), (right, bottom), (right, top)]
        self.assertEqual([corner in drawn for corner in corners], [True, True, True, False])


if __name__ == "__main__":
    unittest.main()
