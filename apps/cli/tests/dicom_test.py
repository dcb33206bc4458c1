"""The dicom commands, on files that the tests write. DCMTK's and OpenJPEG's programs compress them."""

import gzip
import math
import random
import shutil
import struct
import unittest

from dicom_writer_test import packed, read_nifti, read_npy, write_ball, write_dicom
from harness_test import PIXMOOR, FolderTest, pixmoor, png_size, tool

JPEG_2000 = "1.2.840.10008.1.2.4.90"
HTJ2K = "1.2.840.10008.1.2.4.201"
# The values 1000 + 37 * i in 5x3 pixels of 16 bits, as OpenJPH codes them.
HTJ2K_STREAM = bytes.fromhex(
    "ff4fff5100294000000000050000000300000000000000000000000500000003000000000000000000010f0101ff5000"
    "08000200000009ff52000c00020001000104044001ff5c00072088888888ff64001700014f70656e4a50482056657220"
    "302e32362e332eff90000a0000000000250001ff93c0002d202ff8a5facdfb5bfac17d84fe010800f9b60000ffd9"
)


def noise(count, low, high):
    generator = random.Random(1)
    return [generator.randint(low, high) for _ in range(count)]


def grey_levels(path):
    return list(map(int, tool("convert", path, "-compress", "none", "pgm:-").split()[4:]))


class DicomTest(FolderTest):
    def exported(self, path, *flags):
        result = pixmoor("dicom", "export", path, "-o", self.folder / "out.npy", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr
        return read_npy(self.folder / "out.npy")

    def probed(self, path, *points):
        result = pixmoor("dicom", "probe", path, *(f"--at={x},{y},{z}" for x, y, z in points))
        self.assertEqual(result.returncode, 0, result.stderr)
        return [float(line) for line in result.stdout.splitlines()]

    def series_in(self, path=None):
        return self.report_of("dicom", "info", path or self.folder / "in")["series"]

    def start_again(self):
        shutil.rmtree(self.folder / "in", ignore_errors=True)

    def slice_at(self, name, z, value=None, **given):
        given = {"Position": (0, 0, z), "Pixels": packed("H", [z if value is None else value] * 15), **given}
        return write_dicom(self.folder / "in" / str(name), **given)


class PixelsTest(DicomTest):
    def test_each_syntax_gives_the_same_frames(self):
        grey = noise(3 * 37 * 41, -2048, 2047)
        colour = noise(3 * 37 * 41 * 3, 0, 255)
        size = {"Rows": 37, "Columns": 41, "Frames": 3, "FrameTime": 40}
        sources = [
            (grey, {"Signed": 1, "Stored": 12, "Pixels": packed("h", grey)}),
            (
                colour,
                {"Samples": 3, "Photometric": "RGB", "Planar": 0, "Allocated": 8, "Pixels": bytes(colour)},
            ),
        ]
        commands = [
            "dcmconv +ti -F",
            "dcmconv +tb",
            "dcmconv +td",
            "dcmcrle",
            "dcmcjpeg +e1",
            "dcmcjpeg +el +fs 1",
            "dcmcjpls +fs 1 -ot",
            "dcmcjpls +in",
        ]
        for values, form in sources:
            plain = write_dicom(self.folder / "plain", **size, **form)
            for command in commands:
                with self.subTest(command=command, samples=form.get("Samples")):
                    tool(*command.split(), plain, self.folder / "coded")
                    shape, found = self.exported(self.folder / "coded")
                    self.assertEqual((shape[:3], found), ((3, 37, 41), values))

    def test_lossy_jpeg_keeps_its_colours(self):
        colour = [200, 30, 60] * 32 * 32
        form = {"Samples": 3, "Photometric": "RGB", "Planar": 0, "Allocated": 8, "Rows": 32, "Columns": 32}
        plain = write_dicom(self.folder / "plain", Pixels=bytes(colour), **form)
        for flags in ("+eb", "+eb +cr +s4", "+ep", "+ee +bt"):
            tool("dcmcjpeg", *flags.split(), plain, self.folder / "coded")
            scale = 16 if "+bt" in flags else 1
            found = self.exported(self.folder / "coded")[1]
            self.assertLess(max(abs(a / scale - b) for a, b in zip(found, colour, strict=True)), 3, flags)

    def jpeg_2000(self, values, name):
        (self.folder / "in.pgm").write_bytes(b"P5\n41 37\n65535\n" + struct.pack(f">{len(values)}H", *values))
        tool("opj_compress", "-i", self.folder / "in.pgm", "-o", self.folder / name, "-n", "3")
        return (self.folder / name).read_bytes()

    def test_jpeg_2000_in_fragments_in_its_wrapper_and_high_throughput(self):
        values = noise(37 * 41, 0, 65535)
        for name in ("in.j2k", "in.jp2"):
            coded = self.jpeg_2000(values, name)
            parts = [coded[:500], coded[500:]] * 2
            path = write_dicom(self.folder / "a", JPEG_2000, Rows=37, Columns=41, Frames=2, Fragments=parts)
            self.assertEqual(self.exported(path)[1], values * 2)
        path = write_dicom(self.folder / "a", HTJ2K, Fragments=HTJ2K_STREAM)
        self.assertEqual(self.exported(path)[1], [1000 + 37 * i for i in range(15)])

    def test_rare_pixel_forms(self):
        wide = [2**32 - 1 - 3 * i for i in range(15)]
        thirds = [i / 3 for i in range(15)]
        deep = noise(45, 0, 65535)
        ramp = packed("H", [0, 1, 0, 1, 7, 0x700 * 4, 2, 1, 0, 0, 1, 6, 0x1200])
        palette = {
            f"{name}{part}": value
            for name in ("Red", "Green", "Blue")
            for part, value in (("Descriptor", (15, 0, 16)), ("Segments", ramp))
        }
        for expected, form in [
            (wide, {"Allocated": 32, "Pixels": packed("I", wide)}),
            ([-7] * 15, {"Allocated": 32, "Signed": 1, "Pixels": packed("i", [-7] * 15)}),
            ([-7] * 15, {"Allocated": 8, "Signed": 1, "Pixels": packed("b", [-7] * 15)}),
            ([0.375] * 15, {"Allocated": 32, "Floats": packed("f", [0.375] * 15)}),
            (thirds, {"Allocated": 64, "Doubles": packed("d", thirds)}),
            ([0x234] * 15, {"Stored": 12, "HighBit": 13, "Pixels": packed("H", [0xC8D3] * 15)}),
            ([1, 0, 0] * 10, {"Allocated": 1, "Frames": 2, "Pixels": bytes([0x49, 0x92, 0x24, 0x09])}),
            (deep, {"Samples": 3, "Photometric": "RGB", "Pixels": packed("H", deep)}),
            (
                [level for level in [*range(0, 29, 4), *range(0, 19, 3)] for _ in range(3)],
                {"Allocated": 8, "Photometric": "PALETTE COLOR", "Pixels": bytes(range(15)), **palette},
            ),
        ]:
            with self.subTest(form=list(form)):
                path = write_dicom(self.folder / "a", **form)
                self.assertEqual(self.exported(path)[1], expected)
                on_device = pixmoor("dicom", "probe", path, "--at=1,0,0").stdout.split()
                self.assertTrue(math.isclose(float(on_device[0]), expected[len(on_device)], rel_tol=1e-6))

    def test_inconsistent_files_are_refused_with_the_cause(self):
        coded = self.jpeg_2000(noise(37 * 41, 0, 65535), "in.j2k")
        size = {"Rows": 37, "Columns": 41}
        pixels = {"Pixels": bytes(2 * 37 * 41), **size}
        for cause, given in [
            ("would take", {**pixels, "Rows": 38}),
            ("would take", {**pixels, "Columns": 30}),
            ("would take", {**pixels, "Frames": 2}),
            ("BitsStored", {**pixels, "Stored": 17}),
            ("no pixel data", size),
            ("ImagePositionPatient", {**pixels, "Position": ("a", 0, 0)}),
            ("right angles", {**pixels, "Orientation": (1, 0, 0, 1, 0, 0)}),
            ("its attributes say 5x3", {"syntax": JPEG_2000, "Fragments": coded}),
            ("truncated", {"syntax": JPEG_2000, "Fragments": coded[:2000], **size}),
            ("not supported", {"syntax": "1.2.840.10008.1.2.4.102", "Fragments": coded}),
        ]:
            path = write_dicom(self.folder / "bad", **given)
            for text in (cause, str(path)):
                self.assert_fails(2, text, "dicom", "render", path, "-o", self.output)

    def test_a_stream_that_ends_early_inside_a_whole_file_is_refused(self):
        plain = write_dicom(
            self.folder / "a", Rows=64, Columns=64, Allocated=8, Pixels=bytes(noise(4096, 0, 255))
        )
        for command, syntax in [
            ("dcmcjpeg +eb", "4.50"),
            ("dcmcjpeg", "4.70"),
            ("dcmcjpls", "4.80"),
            ("dcmcrle", "5"),
        ]:
            tool(*command.split(), plain, self.folder / "coded")
            data = (self.folder / "coded").read_bytes()
            coded = data[data.rindex(b"\xfe\xff\x00\xe0") + 8 :][:1500] + b"\xff\xd9"
            path = write_dicom(
                self.folder / "cut",
                f"1.2.840.10008.1.2.{syntax}",
                Rows=64,
                Columns=64,
                Allocated=8,
                Fragments=coded,
            )
            self.assert_fails(2, str(path), "dicom", "render", path, "-o", self.output)


class SeriesTest(DicomTest):
    def test_slices_go_by_position_each_with_its_own_rescale_and_type(self):
        self.slice_at("z/b.txt", 0, 40000, InstanceNumber=3, Slope=0.5, Intercept=1)
        self.slice_at("a", 2, InstanceNumber=1, Signed=1, Pixels=packed("h", [-5] * 15))
        self.slice_at("IM 3", 7, 10, InstanceNumber=2, Slope="2,5", Intercept="+0")
        (self.folder / "in/notes.txt").write_text("no image\n" * 40)
        (self.folder / "in/._a.dcm").write_bytes(bytes(300))
        write_dicom(self.folder / "in/report", SOPClassUID="1.2.840.10008.5.1.4.1.1.88.11", Rows=None)
        self.assertEqual(self.exported(self.folder / "in"), ((3, 3, 5), [20001] * 15 + [-5] * 15 + [25] * 15))
        found = self.probed(self.folder / "in", (1, 1, 0), (1, 1, 4.5), (1, 1, 99))
        self.assertEqual([round(value, 2) for value in found[:2]], [20001, 10])
        self.assertTrue(math.isnan(found[2]))

    def test_enhanced_frames_and_dose_grids_have_their_own_places(self):
        frames = [
            {"PlanePosition": {"Position": (x, 0, 0)}, "Transformation": {"Slope": x, "Intercept": 0}}
            for x in (1, 5, 2)
        ]
        shared = {"PlaneOrientation": {"Orientation": (0, 1, 0, 0, 0, -1)}, "Measures": {"Spacing": (2, 0.5)}}
        pixels = {"Frames": 3, "Pixels": packed("H", range(45))}
        path = write_dicom(
            self.folder / "a", Position=None, Orientation=None, Shared=shared, PerFrame=frames, **pixels
        )
        self.assertEqual(self.exported(path)[1][::15], [75, 60, 0])
        self.assertAlmostEqual(self.probed(path, (2, 1.5, -4))[0], 2 * (30 + 2 * 5 + 3), 2)
        self.assertAlmostEqual(
            self.probed(write_dicom(path, GridOffsets=(0, 1, 6), **pixels), (0, 0, 6))[0], 30, 2
        )

    def test_series_localisers_echoes_and_time_points_come_apart(self):
        for z in range(4):
            for echo in (10, 90):
                self.slice_at(f"echo{echo}-{z}", z, echo, EchoTime=echo)
            for time in range(3 if z < 2 else 0):
                self.slice_at(f"t{z}-{9 - time}", z, time, SeriesInstanceUID="2.25.7", AcquisitionNumber=time)
        for z in range(6):
            self.slice_at(f"scout{z}", z, ImageType=("ORIGINAL", "PRIMARY", "LOCALIZER"))
        found = self.report_of("dicom", "info", self.folder / "in")["series"]
        self.assertEqual(
            [(one["slices"], one["time_points"]) for one in found], [(4, 1), (4, 1), (2, 3), (6, 1)]
        )
        self.assertIn("at 90 ms", found[1]["part"])
        self.assertEqual(set(self.exported(self.folder / "in")[1]), {10})
        self.assertRegex(self.warnings, r"(?s)4 series; taking 1.*localiser")
        self.assertEqual(set(self.exported(self.folder / "in", "--series", 3, "--time", 3)[1]), {2})
        shape, values = self.exported(self.folder / "in", "--series", 3, "--time", "all")
        self.assertEqual((shape, values[::30]), ((3, 2, 3, 5), [0, 1, 2]))
        self.assert_fails(
            2, "--series 5", "dicom", "render", self.folder / "in", "--series", 5, "-o", self.output
        )

    def test_missing_and_duplicate_slices_are_named(self):
        for z in (0, 2, 4, 10, 12, 14):
            self.slice_at(f"at{z}", z, InstanceNumber=z // 2)
        shutil.copy(self.folder / "in/at2", self.folder / "in/copy")
        self.slice_at("again", 12, 99, InstanceNumber=20)
        self.assertEqual(self.exported(self.folder / "in")[1][::15], [0, 2, 4, 10, 12, 14])
        for text in (
            "2 slices are missing between at4 and at10",
            "copy duplicates at2",
            "again duplicates at12",
        ):
            self.assertIn(text, self.warnings)

    def test_acquisitions_are_time_points_unless_they_fill_or_continue_each_other(self):
        for second, time_points in [((0.7, 2.7, 4.7), 2), ((0, 2), 2), ((1, 3, 5), 1), ((6, 8, 10), 1)]:
            self.start_again()
            for number, places in enumerate([(0, 2, 4), second]):
                for z in places:
                    self.slice_at(f"{number}-{z}", z, number, AcquisitionNumber=number)
            found = self.report_of("dicom", "info", self.folder / "in")["series"]
            self.assertEqual([one["time_points"] for one in found], [time_points], second)
            result = pixmoor("dicom", "export", self.folder / "in", "--time=all", "-o", self.folder / "a.npy")
            self.assertEqual("different places" in result.stderr, time_points > 1)

    def test_a_mask_is_empty_where_its_frames_are_left_out(self):
        places = [(1, 0), (1, 1), (1, 5), (2, 9)]
        frames = [
            {"PlanePosition": {"Position": (0, 0, z)}, "Segment": {"SegmentNumber": n}} for n, z in places
        ]
        form = {"Modality": "SEG", "Allocated": 8, "Frames": 4, "Pixels": b"\1" * 60, "Thickness": 1}
        path = write_dicom(self.folder / "a", PerFrame=frames, **form)
        self.assertEqual(self.exported(path)[1][::15], [1, 1, 0, 0, 0, 1])
        self.assertEqual(self.exported(path, "--series", 2)[0], (1, 3, 5))

    def test_untyped_numbers_and_padding_after_the_pixels_are_read(self):
        path = self.slice_at("a", 3, UntypedSlope=b"400 ")
        for padding in (1, 2, 100):
            path.write_bytes(path.read_bytes() + bytes(padding))
            self.assertEqual(set(self.exported(path)[1]), {1200})

    def test_one_damaged_slice_stops_its_series(self):
        paths = [self.slice_at(z, z) for z in range(3)]
        whole = paths[1].read_bytes()
        for size in range(132, len(whole), 23):
            paths[1].write_bytes(whole[:size])
            self.assert_fails(2, str(paths[1]), "dicom", "render", self.folder / "in", "-o", self.output)
        self.assert_fails(2, str(paths[1]), "dicom", "info", self.folder / "in")

    def test_text_is_safe_and_the_patient_is_named_only_on_request(self):
        path = self.slice_at("a", 0, SpecificCharacterSet="ISO_IR 100", SeriesDescription=b"Sch\xe4del\x07%s")
        report = self.folder / "report.json"
        printed = pixmoor("dicom", "info", path, "--report", report).stdout
        self.assertIn("Schädel %s", printed)
        self.assertNotIn("secret", (printed + report.read_text()).lower())
        self.assertIn("Secret^Name", pixmoor("dicom", "info", path, "--show-patient").stdout)

    def test_nifti_places_tilted_slices_and_evens_out_gaps(self):
        axes = (1, 0, 0, 0, 0.8, -0.6)
        for z in (0, 1, 2, 5):
            self.slice_at(z, z, 10 * z, Position=(7, 8, z), Orientation=axes, Spacing=(2, 3))
        result = pixmoor("dicom", "export", self.folder / "in", "-o", self.folder / "out.nii.gz")
        self.assertIn("interpolated to 6", result.stderr)
        found = read_nifti(self.folder / "out.nii.gz")
        form_codes = struct.unpack_from(
            "<2h", gzip.decompress((self.folder / "out.nii.gz").read_bytes()), 252
        )
        self.assertEqual((found.sizes, form_codes), ([5, 3, 6], (0, 1)))
        self.assertEqual(found.affine, [-3, 0, 0, -7, 0, -1.6, 0, -8, 0, -1.2, 1, 0])
        self.assertEqual([round(value, 3) for value in found.values[::15]], [0, 10, 20, 30, 40, 50])


class ViewsTest(DicomTest):
    def setUp(self):
        super().setUp()
        self.ball = write_ball(self.folder / "ball")

    def rendered(self, *flags):
        self.report_of("dicom", "render", self.ball, "-o", self.output, "--size", 33, "--pixel-mm", 1, *flags)
        return grey_levels(self.output)

    def test_planes_are_centred_on_the_point_in_radiological_orientation(self):
        # The ball's centre is 4 mm to the left of the point, 2 behind and 3 below.
        for view, centre in [("axial", (20, 18)), ("coronal", (20, 19)), ("sagittal", (18, 19))]:
            levels = self.rendered("--view", view, "--at=0,-2,3", "--window=0,1000")
            moments = [
                sum(level * place(i) for i, level in enumerate(levels)) / sum(levels)
                for place in (lambda i: i % 33, lambda i: i // 33)
            ]
            self.assertLess(math.dist(moments, centre), 0.1, view)

    def test_slabs_rays_overlays_and_sheets(self):
        self.assertEqual(max(self.rendered("--view", "axial", "--at=4,0,20")), 0)
        self.assertEqual(
            max(self.rendered("--view", "oblique", "--normal=0,0.1,1", "--at=4,0,20", "--slab-mm", 30)), 255
        )
        self.assertEqual(self.rendered("--view", "volume", "--mip", "--at=4,0,0")[16 * 33 + 16], 255)
        self.assertEqual(max(self.rendered("--view", "volume", "--clip=-9,0,0,1,0,0")), 0)
        self.rendered("--overlay", self.ball, "--overlay-map", "red", "--overlay-opacity", 1)
        self.assertEqual(
            tool("convert", self.output, "-format", "%[pixel:p{20,16}]", "info:"), "srgb(255,0,0)"
        )
        self.report_of("dicom", "render", self.ball, "-o", self.output, "--view", "sheet", "--size", 100)
        self.assertEqual(png_size(self.output), (100, 100))

    def test_a_region_is_measured(self):
        report = self.report_of(
            "dicom", "measure", self.ball, "--at=4,0,0", "--radii=5,5,5", "--form", "box", "--bins", 2
        )
        self.assertEqual(
            (report["count"], report["mean"], report["histogram"]), (11 * 11 * 5, 1000, [605, 0])
        )
        self.assert_fails(3, "no voxel", "dicom", "measure", self.ball, "--at=99,0,0", "--radii=1,1,1")

    def test_bad_flags_are_named(self):
        for flag in ("--at=1,2", "--window=40,0", "--window=40;400", "--time=2", "--pixel-mm=nan", "--mip"):
            self.assert_fails(2, flag.split("=")[0], "dicom", "render", self.ball, "-o", self.output, flag)
        self.assert_fails(2, ".nii", "dicom", "export", self.ball, "-o", self.output)
        self.assert_fails(2, "input", "dicom", "info", self.ball, "--report", self.ball / "3")
        self.assert_fails(2, "nowhere", "dicom", "info", self.folder / "nowhere")

    def test_the_example_edits_slices_in_place_on_every_device(self):
        before = self.report_of("dicom", "measure", self.ball)["mean"]
        for device in ("cpu", "opencl", "vulkan"):
            printed = tool(
                "env", f"PIXMOOR_DEVICE={device}", PIXMOOR.parent / "edit_slices", self.ball, self.output
            )
            self.assertTrue(-1000 < float(printed.split()[-1]) < before - 0.1, printed)
            self.assertGreater(grey_levels(self.output)[256 * 512 + 300], 100)


if __name__ == "__main__":
    unittest.main()
