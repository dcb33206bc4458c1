"""The units of values and of lengths, SUV, and what was not scanned."""

import math
import unittest

from dicom_test import DicomTest, grey_levels
from dicom_writer_test import packed, private, read_nifti
from harness_test import pixmoor

HOUR = 3600


class ValuesTest(DicomTest):
    def value_and_unit(self, stored, *flags, **given):
        path = self.slice_at("a", 0, stored, **given)
        report = self.report_of("dicom", "probe", path, "--at=1,1,0", *flags)
        value = report["values"][0]
        return None if value is None else float(f"{value:.5g}"), report["unit"]

    def test_values_are_in_their_unit(self):
        unit = {"MapUnit": {"Code": "mm2/s", "Scheme": "UCUM"}}
        line = {"MapFirst": 0, "MapLast": 9, "MapSlope": 1e-4, "MapIntercept": 0.5, **unit}
        table = {"MapFirst": 10, "MapLast": 12, "MapTable": (7.0, 8.5, 9.0), **unit}
        other = {**line, "MapSlope": 3.0, "MapUnit": {"Code": "s", "Scheme": "UCUM"}}
        for stored, given, expected in [
            (24, {"Slope": 1, "Intercept": -1024}, (-1000, "HU")),
            (24, {"Slope": 2, "Intercept": 0, "RescaleType": "MGML"}, (48, "mg/ml")),
            (24, {"Modality": "MR", "Slope": 2, "Intercept": 0, "RescaleType": "US"}, (48, None)),
            (20000, {"Modality": "RTDOSE", "DoseScaling": 0.003, "DoseUnits": "GY"}, (60, "Gy")),
            (5, {"Modality": "PT", "Units": "BQML"}, (5, "Bq/ml")),
            (8, {"Slope": 7, "Intercept": 1, "Maps": [line, other]}, (0.5008, "mm2/s")),
            (8, {"Maps": [line, table]}, (0.5008, "mm2/s")),
            (11, {"Maps": [line, table]}, (8.5, "mm2/s")),
            (13, {"Maps": [line, table]}, (None, "mm2/s")),
        ]:
            self.assertEqual(self.value_and_unit(stored, **given), expected, given)

    def test_the_unit_is_shown_and_the_window_follows_it(self):
        dose = {"Modality": "RTDOSE", "DoseScaling": 0.001, "DoseUnits": "GY", "Centre": 128, "Width": 256}
        path = self.slice_at("a", 0, 100, **dose)
        self.assertIn("mean 0.1 Gy", pixmoor("dicom", "measure", path).stdout)
        self.assertIn("in Gy", pixmoor("dicom", "probe", path, "--at=1,1,0").stderr)
        self.report_of("dicom", "render", path, "-o", self.output)
        self.assertEqual(max(grey_levels(self.output)), 100)

    def test_suv_for_each_way_that_scanners_write_it(self):
        # 80 kg, and 400 MBq that halve each hour: after an hour, 10000 Bq/ml are an SUV of 4.
        drug = {"Dose": 4e8, "HalfLife": HOUR, "InjectionTime": "100000"}
        usual = {
            "Modality": "PT", "Units": "BQML", "Decay": "START", "Weight": 80, "Size": 2, "Sex": "M",
            "Drug": drug, "SeriesDate": "20200102", "SeriesTime": "110000", "AcquisitionDate": "20200102",
            "AcquisitionTime": "111000", "FrameDuration": 1,
        }  # fmt: skip
        saved_later = {"SeriesTime": "150000"}
        two_days = {**drug, "HalfLife": 49 * HOUR, "InjectionDateTime": "20191231100000"}

        def philips(element, factor):
            return {
                "Units": "CNTS",
                **private(0x7053, "Philips PET Private Group", 0x10, {element: ("DS", factor)}),
            }

        def stored_as(units, kind, share):
            return {"Units": units, "SuvType": kind, "Slope": 4e-4 * share}

        for given in [
            {},
            {"Weight": 80000, "Drug": {**drug, "Dose": 400}},
            {"Decay": "ADMIN", "Slope": 2},
            {"Decay": "NONE", "AcquisitionTime": "120000", "Slope": 0.5},
            {
                "Decay": "NONE",
                "AcquisitionTime": "110000",
                "FrameDuration": 1000 * HOUR,
                "Slope": 0.5 / math.log(2),
            },
            {
                "Drug": {**drug, "InjectionTime": "233000"},
                "SeriesTime": "003000",
                "AcquisitionTime": "004000",
            },
            {"Drug": {**drug, "InjectionDateTime": "19990909100000"}},
            {"Drug": two_days},
            {**saved_later, "ReferenceTime": 600_000},
            {**saved_later, **private(0x9, "GEMS_PETD_01", 0x10, {0x0D: ("DT", "20200102110000.00")})},
            {**saved_later, **private(0x71, "SIEMENS MED PT", 0x10, {0x22: ("DT", "20200102110000")})},
            philips(0x00, 4e-4),
            philips(0x09, 1.0),
            stored_as("GML", None, 1),
            stored_as("GML", "LBMJAMES128", (1.10 * 80 - 128 * 0.16) / 80),
            {"Sex": "F", **stored_as("GML", "IBW", (45.5 + 0.91 * 48) / 80)},
            stored_as("CM2ML", "BSA", 1e4 * 0.007184 * 80**0.425 * 200**0.725 / 80000),
        ]:
            self.assertEqual(
                self.value_and_unit(10000, "--units", "suv", **usual | given), (4, "SUVbw"), given
            )
        for given, cause in [
            ({"Weight": None}, "PatientWeight"),
            ({"Units": "CPS"}, "counts/s"),
            (saved_later, "FrameReferenceTime"),
            ({"Drug": {**two_days, "InjectionDateTime": None}}, "dates"),
            ({"Modality": "CT"}, "PET"),
        ]:
            path = self.slice_at("a", 0, **usual | given)
            self.assert_fails(2, cause, "dicom", "measure", path, "--units", "suv")

    def test_a_gap_that_was_not_scanned_has_no_value_and_no_volume(self):
        for z in (0, 4, 8, 40, 44):
            self.slice_at(z, z, 7, Thickness=4)
        points = [f"--at=1,1,{z}" for z in (2, 9.9, 10.1, 37.9, 38.1)]
        self.assertEqual(
            self.report_of("dicom", "probe", self.folder / "in", *points)["values"], [7, 7, None, None, 7]
        )
        self.assertAlmostEqual(
            self.report_of("dicom", "measure", self.folder / "in")["volume_mm3"], 15 * 20, 3
        )
        self.report_of("dicom", "export", self.folder / "in", "-o", self.folder / "a.nii")
        values = read_nifti(self.folder / "a.nii").values[::15]
        self.assertEqual([4 * k for k, value in enumerate(values) if value == 7], [0, 4, 8, 40, 44])
        self.assertTrue(all(map(math.isnan, values[3:10])))

    def test_the_usual_gaps_of_mr_and_of_dose_grids_are_interpolated(self):
        for given in ({"Thickness": 3}, {"Thickness": 1, "Modality": "RTDOSE"}):
            for z in (0, 5, 10):
                self.slice_at(z, z, **given)
            self.assertEqual(self.probed(self.folder / "in", (1, 1, 2.5)), [2.5])

    def test_ordinary_flaws_are_passed_over(self):
        flaws = {"Photometric": b"MONOCHROME2\0", "LutShape": b"INVERSE\0", "Modality": b"DX\0\0"}
        flaws |= {"Spacing": (2, 3, 4), "ModalityLut": [{}], "VoiLut": [{}], "Centre": 128, "Width": 256}
        path = self.slice_at("a", 0, 5, **flaws)
        [found] = self.series_in()
        self.assertEqual((found["modality"], found["spacing"][:2]), ("DX", [3, 2]))
        self.report_of("dicom", "render", path, "-o", self.output)
        self.assertEqual(max(grey_levels(self.output)), 250)


class LengthsTest(DicomTest):
    def length(self, line, **given):
        size = {"Rows": 100, "Columns": 200, "Pixels": packed("H", [0] * 20000)}
        path = self.slice_at(
            "a", 0, **{"Position": None, "Orientation": None, "Spacing": None, **size, **given}
        )
        found = self.report_of("dicom", "measure", path, f"--line={line}")["length"]
        return [(round(part["value"], 6), part["unit"]) for part in found]

    def test_an_ultrasound_mark_has_the_scale_of_its_region(self):
        def region(left, right, across, down):
            (units_x, delta_x), (units_y, delta_y) = across, down
            box = {"Left": left, "Right": right, "Top": 0, "Bottom": 89}
            return {**box, "UnitsX": units_x, "UnitsY": units_y, "DeltaX": delta_x, "DeltaY": delta_y}

        regions = [
            region(0, 49, (3, 0.02), (3, 0.02)),
            region(50, 99, (3, 0.04), (3, 0.04)),
            region(100, 149, (4, 0.01), (3, 0.1)),
            region(150, 199, (4, 0.01), (7, -2.0)),
        ]
        for line, expected in [
            ("0,0,30,40", [(10, "mm")]),
            ("60,0,90,40", [(20, "mm")]),
            ("110,10,120,80", [(70, "mm"), (0.1, "s")]),
            ("160,10,160,30", [(40, "cm/s"), (0, "s")]),
            ("40,0,70,40", [(50, "px")]),
            ("0,95,30,95", [(30, "px")]),
        ]:
            self.assertEqual(self.length(line, Modality="US", Regions=regions), expected, line)
        self.assertEqual(
            self.length("0,0,30,40", Regions=[region(0, 399, (3, 0.02), (3, 0.02))]), [(50, "px")]
        )

    def test_stills_of_different_velocity_scales_are_not_one_series(self):
        for name, step in enumerate((1.0, 2.0)):
            self.slice_at(name, 0, Position=None, Regions={"UnitsY": 7, "DeltaY": step})
        reports = [
            self.report_of("dicom", "measure", self.folder / "in", "--line=0,0,0,2", "--series", n)
            for n in (1, 2)
        ]
        self.assertEqual([report["length"][0]["value"] for report in reports], [2, 4])

    def test_a_radiograph_says_where_its_lengths_hold(self):
        imager = {"ImagerSpacing": (0.2, 0.2)}
        for given, expected in [
            ({}, (50, "px")),
            (imager, (10, "mm at the detector")),
            ({"Spacing": (0.2, 0.2)}, (10, "mm at the detector")),
            ({**imager, "Spacing": (0.2, 0.2), "Magnification": 2}, (5, "mm")),
            ({**imager, "ToDetector": 1000, "ToPatient": 800}, (8, "mm")),
            ({**imager, "Spacing": (0.18, 0.18), "Magnification": 2}, (9, "mm")),
        ]:
            self.assertEqual(self.length("0,0,30,40", Modality="DX", **given), [expected], given)


if __name__ == "__main__":
    unittest.main()
