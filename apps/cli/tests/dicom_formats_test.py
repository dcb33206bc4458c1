"""What the dicom commands take beside DICOM files, and what `convert` and `tags` give."""

import gzip
import json
import math
import struct
import unittest
import zipfile

from dicom_test import DicomTest
from dicom_writer_test import packed, private, read_nifti
from harness_test import pixmoor

# A volume of 4x3x2 in which each voxel holds its index. In RAS its axes are (0, 2, 0), (-3, 0, 0) and
# (0, 0, -4), from (10, 20, 30). These are the LPS places of the voxels 0, 7 and 23.
PLACES = [(-10, -20, 30), (-7, -26, 30), (-4, -26, 26)]
ROWS = (0, -3, 0, 10, 2, 0, 0, 20, 0, 0, -4, 30)
QUATERNION = (0, 0, math.sqrt(0.5), 10, 20, 30)
DATATYPES = {"B": 2, "b": 256, "h": 4, "H": 512, "i": 8, "I": 768, "q": 1024, "Q": 1280, "f": 16, "d": 64}


def nifti(code="h", order="<", version=1, form="sform", scale=(0, 0)):
    header = bytearray(352 if version == 1 else 544)
    codes = (1, 0) if form == "qform" else (0, 2)
    fields = [
        (0, "i", 0, "i", [len(header) - 4]),
        (344, "4s", 4, "4s", [f"n+{version}".encode()]),
        (40, "4h", 16, "4q", (3, 4, 3, 2)),
        (70, "h", 12, "h", [DATATYPES[code]]),
        (76, "4f", 104, "4d", (-1, 2, 3, 4)),
        (108, "f", 168, "q", [len(header)]),
        (112, "2f", 176, "2d", scale),
        (252, "2h", 344, "2i", codes),
        (256, "6f", 352, "6d", QUATERNION) if form == "qform" else (280, "12f", 400, "12d", ROWS),
    ]
    for *places, values in fields:
        offset, kind = places[2 * version - 2 : 2 * version]
        struct.pack_into(order + kind, header, offset, *values)
    return bytes(header) + struct.pack(f"{order}24{code}", *range(24))


class InputsTest(DicomTest):
    def saved(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def assert_volume(self, path, expected=(0, 7, 23)):
        self.assertEqual([round(value, 3) for value in self.probed(path, *PLACES)], list(expected), path)

    def test_nifti_of_each_type_version_order_and_form(self):
        for code in DATATYPES:
            self.assert_volume(self.saved(f"{code}.nii", nifti(code, ">")))
        for version in (1, 2):
            for form in ("qform", "sform"):
                self.assert_volume(self.saved("a.nii.gz", gzip.compress(nifti(version=version, form=form))))
        self.assert_volume(self.saved("a.nii", nifti(scale=(0.5, 1))), (1, 4.5, 12.5))
        self.assert_volume(self.saved("a.nii", nifti(scale=(math.nan, math.nan))))

    def test_nrrd_attached_detached_and_with_its_volumes_first(self):
        def header(*lines):
            place = [
                "NRRD0005",
                "# a comment: 1",
                "space: left-posterior-superior",
                "space origin: (-10, -20, 30)",
            ]
            return "\r\n".join([*place, *lines, "", ""]).encode()

        axes = "(0,-2,0) (3,0,0) (0,0,-4)"
        plain = ["dimension: 3", "sizes: 4 3 2", f"space directions: {axes}"]
        voxels = struct.pack(">24H", *range(24))
        zipped = header(*plain, "type: unsigned short", "endian: big", "encoding: gzip") + gzip.compress(
            voxels
        )
        self.assert_volume(self.saved("a.nrrd", zipped))
        self.saved("b.raw", packed("d", range(24)))
        self.assert_volume(
            self.saved("b.nhdr", header(*plain, "type: double", "encoding: raw", "data file: b.raw"))
        )
        layers = header("sizes: 2 4 3 2", f"space directions: none {axes}", "type: int32", "encoding: raw")
        path = self.saved("c.nrrd", layers + packed("i", (sign * i for i in range(24) for sign in (1, -1))))
        self.assert_volume(path)
        self.assertEqual(min(self.exported(path, "--time", 2)[1]), -23)

    def test_nrrd_of_four_axes_as_itk_writes_it(self):
        lines = ["NRRD0004", "type: uint8", "space dimension: 4", "sizes: 4 3 2 2", "encoding: raw"]
        lines += [
            "space directions: (0,-2,0,0) (3,0,0,0) (0,0,-4,0) (0,0,0,1)",
            "space origin: (-10,-20,30,0)",
        ]
        self.assert_volume(self.saved("a.nrrd", "\n".join([*lines, "", ""]).encode() + bytes(range(48))))

    def test_a_cut_or_damaged_volume_is_refused_by_name(self):
        zipped = gzip.compress(nifti())
        for data in [
            nifti()[:200],
            nifti()[:-1],
            zipped[:-20],
            zipped[:-8] + bytes(8),
            b"NRRD0004\ntype: int\n\n",
        ]:
            path = self.saved("a.nii", data)
            self.assert_fails(2, str(path), "dicom", "measure", path)

    def test_an_export_opens_with_its_unit_and_its_time_points(self):
        for time in range(2):
            for z in range(3):
                self.slice_at(f"{time}{z}", z, 10 * time + z, AcquisitionNumber=time, Slope=1, Intercept=-5)
        self.report_of("dicom", "export", self.folder / "in", "--time=all", "-o", self.folder / "a.nii.gz")
        report = self.report_of("dicom", "probe", self.folder / "a.nii.gz", "--time", 2, "--at=4,2,2")
        self.assertEqual((report["values"], report["unit"]), ([7], "HU"))

    def test_a_zip_and_a_dicomdir_stand_for_their_files(self):
        paths = [self.slice_at(f"study/IM{z}", z) for z in range(3)]
        with zipfile.ZipFile(self.folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in paths:
                archive.write(path, path.relative_to(self.folder))
            archive.writestr("__MACOSX/in/._IM0.dcm", bytes(200))
            archive.writestr("README.txt", "no image\n" * 40)
        for path in (
            self.folder / "a.zip",
            self.saved("in/DICOMDIR", b"an index that may be out of date" * 9),
        ):
            self.assertEqual(self.exported(path)[1][::15], [0, 1, 2])
        self.assert_fails(
            2, "input", "dicom", "info", self.folder / "a.zip", "--report", self.folder / "a.zip"
        )
        cut = self.saved("cut.zip", (self.folder / "a.zip").read_bytes()[:-40])
        self.assert_fails(2, f"{cut}: the zip archive", "dicom", "info", cut)


class ConvertTest(DicomTest):
    def convert(self, *flags):
        return pixmoor("dicom", "convert", self.folder / "in", "-o", self.folder / "out", *flags)

    def names(self):
        return sorted(path.name for path in (self.folder / "out").iterdir())

    def test_every_series_is_written_under_a_safe_name_with_no_identifier(self):
        descriptions = ["../T1 $(x)", "../t1 $(X)", "knee of Mr SECRET"]
        for index, description in enumerate(descriptions):
            given = {"SeriesInstanceUID": f"2.25.{index}", "SeriesDescription": description, "Modality": "MR"}
            times = {
                "RepetitionTime": 2000,
                "EchoTime": 30,
                "BirthDate": "19600101",
                "SeriesDate": "20200101",
            }
            self.slice_at(index, 0, 9, Slope=0.25, Intercept=0, **given, **times)
        result = self.convert()
        self.assertEqual(result.returncode, 0, result.stderr)
        stems = ["1_MR", "1_T1_x", "1_t1_X-2"]
        self.assertEqual(self.names(), [stem + ending for stem in stems for ending in (".json", ".nii.gz")])
        self.assertEqual(set(read_nifti(self.folder / "out/1_MR.nii.gz").values), {2.25})
        sidecar = json.loads((self.folder / "out/1_MR.json").read_text())
        self.assertEqual((sidecar["RepetitionTime"], sidecar["EchoTime"]), (2, 0.03))
        self.assertNotRegex(str(sidecar), r"(?i)secret|1960|2020|2\.25")

    def test_it_replaces_its_own_files_and_no_others(self):
        self.slice_at("a", 0, Modality="MR", BValue=1000.0, Gradient=(1, 0, 0))
        self.assertEqual([self.convert().returncode for _ in range(2)], [0, 0])
        for name in self.names():
            (self.folder / "out" / name).unlink()
        for name in ("1_MR.nii.gz", "1_MR.json", "1_MR.bvec"):
            path = self.folder / "out" / name
            path.write_bytes(b"another program's")
            self.assertEqual((self.convert().returncode, path.read_bytes()), (2, b"another program's"))
            path.unlink()

    def test_a_description_that_may_name_the_patient_is_left_out(self):
        for name, description in [("MÜLLER^J", "Müller"), ("Li^Bo", "li chest"), ("A^B", "born 1960-01-01")]:
            path = self.slice_at(
                "a", 0, SpecificCharacterSet="ISO_IR 192", PatientName=name, SeriesDescription=description
            )
            self.assertIn("SeriesDescription (hidden)", pixmoor("dicom", "tags", path).stdout)
            self.convert()
        self.assertFalse(any("Description" in path.read_text() for path in self.folder.glob("out/*.json")))

    def test_another_patient_gets_another_name_and_additions_to_a_sidecar_stay(self):
        sidecar = self.folder / "out/1_CT.json"
        for patient in (1, 2, 1, 2):
            self.slice_at("a", 0, patient, SeriesInstanceUID=f"2.25.{patient}", SOPInstanceUID="2.25.9")
            self.assertEqual(self.convert().returncode, 0)
            sidecar.write_text(json.dumps({**json.loads(sidecar.read_text()), f"Added{patient}": 1}))
        found = [read_nifti(self.folder / "out" / name).values[0] for name in self.names() if ".nii" in name]
        self.assertEqual(found, [2, 1])
        self.assertIn("Added2", sidecar.read_text().partition("Added1")[2])

    def test_a_damaged_series_does_not_hold_up_the_others(self):
        self.slice_at("good", 0)
        paths = [self.slice_at(z, z, SeriesInstanceUID="2.25.5", SeriesNumber=2) for z in range(2)]
        paths[1].write_bytes(paths[1].read_bytes()[:-4])
        result = self.convert()
        self.assertEqual((result.returncode, self.names()), (2, ["1_CT.json", "1_CT.nii.gz"]))
        self.assertIn(str(paths[1]), result.stderr)

    def test_tilted_slices_are_resampled_on_to_an_upright_grid(self):
        # The values are linear in the position, so interpolation keeps them.
        for k in range(3):
            pixels = packed("H", (round(100 + 10 * (y - 0.7 * k) + x) for y in range(3) for x in range(5)))
            self.slice_at(k, 0, Position=(0, -0.7 * k, 2 * k), Pixels=pixels)
        self.assertIn("ITK", self.convert().stderr)
        self.assertNotIn("ITK", self.convert("--resample").stderr)
        found = read_nifti(self.folder / "out/1_CT.nii.gz")
        self.assertEqual((found.sizes, found.affine), ([5, 4, 3], [-1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 2, 0]))
        self.assertEqual([round(found.values[20 * k + 5 + 3], 3) for k in range(3)], [103] * 3)

    def test_tags_hide_what_could_identify_the_patient_unless_asked(self):
        hidden = {"BirthDate": "19600101", "Comments": "lives in Secret Street"}
        hidden |= private(0x11, "A VENDOR", 0x10, {1: ("LO", "secret")})
        path = self.slice_at("a", 0, SeriesDescription="Chest", Measures={"Thickness": 2.5}, **hidden)
        tags = self.report_of("dicom", "tags", path)["tags"]
        self.assertNotRegex(str(tags), "(?i)secret|1960")
        self.assertIn({"depth": 1, "number": "0018,0050", "keyword": "SliceThickness", "value": "2.5"}, tags)
        self.assertIn("SeriesDescription Chest", pixmoor("dicom", "tags", path).stdout)
        self.assertIn("Secret Street", pixmoor("dicom", "tags", path, "--show-patient").stdout)


if __name__ == "__main__":
    unittest.main()
