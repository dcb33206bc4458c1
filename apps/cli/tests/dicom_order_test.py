"""MR as its vendors write it: the order of volumes, mosaics and gradients."""

import itertools
import json
import random
import struct
import unittest
from pathlib import Path

from dicom_test import DicomTest
from dicom_writer_test import packed, private, read_nifti
from harness_test import tool

MR = {"Modality": "MR"}
PHILIPS = {**MR, "Manufacturer": "Philips Medical Systems"}
GE = {**MR, "Manufacturer": "GE MEDICAL SYSTEMS", "ScanningSequence": "EP"}
AXES = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]


def csa(**fields):
    """Siemens's private image header."""
    body = b"SV10\4\3\2\1" + struct.pack("<2I", len(fields), 77)
    for name, values in fields.items():
        body += struct.pack("<64si4s3i", name.encode(), len(values), b"FD", 4, len(values), 77)
        for text in (f"{value}\0".encode() for value in values):
            body += struct.pack("<4i", len(text), len(text), 77, len(text)) + text + bytes(-len(text) % 4)
    return private(0x29, "SIEMENS CSA HEADER", 0x11, {0x10: ("UN", body)})


class OrderTest(DicomTest):
    def write_volumes(self, volumes, numbering="by volume", **common):
        """Three slices for each volume's attributes. Its pixels hold its index."""
        images = list(itertools.product(range(len(volumes)), range(3)))
        if numbering != "by volume":
            random.Random(3).shuffle(images)
        if numbering == "by place":
            images.sort(key=lambda image: image[1])
        self.start_again()
        return [
            self.slice_at(number, z, index, InstanceNumber=number, **common, **volumes[index])
            for number, (index, z) in enumerate(images, 1)
        ]

    def order(self, *flags):
        """The index that each volume holds. No volume may mix several."""
        values = self.exported(self.folder / "in", "--time", "all", *flags)[1]
        volumes = [set(values[start : start + 45]) for start in range(0, len(values), 45)]
        self.assertEqual({len(volume) for volume in volumes}, {1}, volumes)
        return [volume.pop() for volume in volumes]

    def converted(self, extension):
        [written] = self.report_of("dicom", "convert", self.folder / "in", "-o", self.folder / "out")[
            "outputs"
        ]
        return Path(written["output"].removesuffix(".nii.gz") + extension)

    def table(self, extension):
        return [list(map(float, line.split())) for line in self.converted(extension).read_text().splitlines()]

    def test_diffusion_goes_by_b_value_and_gradient_whatever_the_numbers(self):
        weights = [(0, (0, 0, 0))] + [(b, axis) for b in (500, 1000) for axis in AXES]
        for numbering in ("by volume", "by place", "at random"):
            self.write_volumes([{"BValue": b, "Gradient": g} for b, g in weights], numbering, **PHILIPS)
            order = self.order()
            self.assertEqual(sorted(order), list(range(7)))
            self.assertEqual(self.table(".bval"), [[weights[index][0] for index in order]])
            # FSL reverses x.
            gradients = [(-x, y, z) for x, y, z in zip(*self.table(".bvec"), strict=True)]
            self.assertEqual(gradients, [weights[index][1] for index in order])

    def test_philips_counters_order_repeats_also_with_implicit_types(self):
        def counted(time, label, phase):
            named = private(0x2005, "Philips MR Imaging DD 005", 0x14, {0x29: ("CS", label)})
            named |= private(0x2001, "Philips Imaging DD 001", 0x12, {0x08: ("IS", phase)})
            return {"TemporalPosition": time, **named}

        volumes = [counted(*key) for key in itertools.product((1, 2), ("CONTROL", "LABEL"), (1, 2))]
        paths = self.write_volumes(volumes, "at random", **PHILIPS)
        self.assertEqual(self.order(), list(range(8)))
        for path in paths:
            tool("dcmconv", "+ti", path, path)
        self.assertEqual(self.order(), list(range(8)))

    def test_dimension_indices_order_an_enhanced_file(self):
        images = list(itertools.product(range(3), range(2), range(2)))
        random.Random(1).shuffle(images)
        frames = [
            {"PlanePosition": {"Position": (0, 0, z)}, "Content": {"Indices": (z + 1, slow + 1, fast + 1)}}
            for z, slow, fast in images
        ]
        pointers = [{"IndexPointer": tag} for tag in ((0x20, 0x9057), (0x20, 0x9153), (0x18, 0x9257))]
        pixels = packed("H", (2 * slow + fast for _, slow, fast in images for _ in range(15)))
        self.slice_at("a", 0, Frames=12, PerFrame=frames, Dimensions=pointers, Pixels=pixels, **MR)
        self.assertEqual(self.order(), [0, 1, 2, 3])

    def test_an_order_that_cannot_be_told_is_refused(self):
        def assert_refused():
            arguments = ("dicom", "export", self.folder / "in", "-o", self.folder / "a.npy")
            self.assert_fails(2, "order of its series cannot be told", *arguments)

        self.write_volumes([{}] * 4, **MR)
        self.assertEqual(self.order(), [0, 1, 2, 3])
        self.write_volumes([{}] * 4, "at random", **MR)
        assert_refused()
        self.write_volumes([{}] * 4, "by place", **PHILIPS)
        assert_refused()
        self.start_again()
        for index, z in itertools.product(range(2), range(3)):
            self.slice_at(f"{index}{z}", z, index, **MR)
        assert_refused()

    def test_components_field_maps_and_traces_are_series_of_their_own(self):
        def ge(name, component, raw):
            named = private(0x43, "GEMS_PARM_01", 0x10, {0x2F: ("SS", component), 0x30: ("SS", raw)})
            return {**GE, **named, **private(0x19, "GEMS_ACQU_01", 0x10, {0x9C: ("LO", name)})}

        directions = [{"BValue": 900, "Gradient": gradient} for gradient in [*AXES, (0, 0, 0)]]
        for volumes, parts in [
            (
                [{**MR, "Shared": {"FrameKind": {"Component": name}}} for name in ("MAGNITUDE", "PHASE")],
                {"magnitude", "phase"},
            ),
            ([ge("epi", 2, 0), ge("epi", 3, 0)], {"real", "imaginary"}),
            ([ge("3db0map", 0, 0), ge("3db0map", 0, 2)], {"field map", "magnitude"}),
            ([{**MR, **weight} for weight in directions], {"", "isotropic"}),
        ]:
            self.write_volumes(volumes)
            self.assertEqual({one["part"] for one in self.series_in()}, parts)

    def test_volumes_that_siemens_exports_as_series_are_joined(self):
        split = {"ImageType": ("ORIGINAL", "PRIMARY", "M", "MFSPLIT"), **MR}
        volumes = [
            {
                "SeriesNumber": number,
                "SeriesInstanceUID": f"2.25.{number}",
                "AcquisitionNumber": number % 1000,
            }
            for number in (7001, 7002, 7003, 8001)
        ]
        self.write_volumes(volumes, **split)
        self.assertEqual(
            [(one["number"], one["time_points"]) for one in self.series_in()], [(7001, 3), (8001, 1)]
        )

    def test_gradients_in_the_images_axes_are_turned_to_the_patients(self):
        def ge(direction):
            parts = {0xBB: ("DS", 0.24), 0xBC: ("DS", 0.3), 0xBD: ("DS", 0.32)}
            named = private(0x43, "GEMS_PARM_01", 0x10, {0x39: ("IS", (1_000_002_000, 8))})
            return {**GE, **named, **private(0x19, "GEMS_ACQU_01", 0x10, parts), "PhaseDirection": direction}

        canon = {
            **MR,
            "Manufacturer": "CANON_MEC",
            "Comments": "b=500(0.600,0.480,0.640)",
            "PhaseDirection": "COL",
        }
        # These follow dcm2niix's conventions, with y reversed since it stores the rows upwards.
        for volume, expected in [
            (ge("COL"), [0.48, -0.6, 0.64]),
            (ge("ROW"), [0.6, 0.48, 0.64]),
            (canon, [0.48, -0.6, 0.64]),
        ]:
            self.write_volumes([volume])
            self.assertEqual(
                (self.table(".bval"), [row[0] for row in self.table(".bvec")]), ([[500]], expected)
            )

    def test_volumes_that_ge_stores_upside_down_are_placed_rightly(self):
        named = private(0x19, "GEMS_ACQU_01", 0x10, {0x9C: ("LO", "epi_pepolar"), 0xB3: ("DS", 3)})
        named |= private(0x21, "GEMS_RELA_01", 0x10, {0x4F: ("SS", 1)})
        for number, rows in enumerate([(1, 2, 3), (3, 2, 1)], 1):
            pixels = packed("H", (row for row in rows for _ in range(5)))
            self.slice_at(number, 0, Pixels=pixels, InstanceNumber=number, **GE, **named)
        for series in (1, 2):
            report = self.report_of("dicom", "probe", self.folder / "in", "--series", series, "--at=1,2,0")
            self.assertEqual(report["values"], [3])

    def mosaic(self, across, down, **given):
        """Tiles of 4x2 pixels, each of which holds 100 times its index, plus 10 a row and 1 a column."""
        values = (
            100 * (y // 2 * across + x // 4) + 10 * (y % 2) + x % 4
            for y in range(2 * down)
            for x in range(4 * across)
        )
        size = {"Rows": 2 * down, "Columns": 4 * across, "Spacing": (3, 2)}
        return self.slice_at("a", 0, Pixels=packed("H", values), **size, **MR, **given)

    def test_siemens_mosaics_are_unpacked_in_either_direction(self):
        kind = {
            "ImageType": ("ORIGINAL", "PRIMARY", "M", "MOSAIC"),
            "SliceSpacing": 5,
            "RepetitionTime": 1500,
        }
        for sign in (1, -1):
            fields = {"SliceNormalVector": (0, 0, sign), "MosaicRefAcqTimes": (0, 300, 600, 900, 1200)}
            path = self.mosaic(3, 3, **kind, **csa(NumberOfImagesInMosaic=[5], **fields))
            # The first tile starts 4 columns and 2 rows from the position of the whole.
            self.assertEqual(self.probed(path, (8, 6, 0), (14, 9, 20 * sign)), [0, 413])
            found = read_nifti(self.converted(".nii.gz"))
            self.assertEqual((found.sizes, found.seconds), ([4, 2, 5], 1.5))
            sidecar = json.loads(self.converted(".json").read_text())
            self.assertEqual(sidecar["SliceTiming"], [0, 0.3, 0.6, 0.9, 1.2][::sign])
        self.mosaic(3, 3, **kind)
        [found] = self.series_in()
        self.assertEqual((found["columns"], found["has_position"], len(found["warnings"])), (12, False, 1))

    def test_uih_mosaics_take_each_tiles_own_position(self):
        tiles = [{"Position": (1, 2, 10 - 2 * index)} for index in range(5)]
        path = self.mosaic(
            3, 2, Position=None, **private(0x65, "Image Private Header", 0x10, {0x51: ("SQ", tiles)})
        )
        self.assertEqual(self.probed(path, (1, 2, 10), (7, 5, 2)), [0, 413])


if __name__ == "__main__":
    unittest.main()
