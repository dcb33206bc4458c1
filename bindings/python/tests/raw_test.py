"""Camera raw, from DNG files that a made-up camera writes."""

import shutil
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import tifffile
from harness_test import tool
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor

SRGB_TO_XYZ = numpy.array([(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)])
XYZ_TO_CAMERA = numpy.array([(0.70, -0.15, -0.08), (-0.45, 1.25, 0.22), (-0.08, 0.16, 0.62)])
BLACK, WHITE = 512, 15000
# Grey, three colours, one outside sRGB's gamut, and a tinted highlight that burns every channel.
PATCHES = numpy.array(
    [(0.18,) * 3, (0.5, 0.1, 0.05), (0.05, 0.4, 0.1), (0.1, 0.15, 0.6), (-0.05, 0.4, 0.3), (9, 7, 5)]
)
CHART = PATCHES.reshape(2, 3, 3).repeat(32, 0).repeat(32, 1)


def write_dng(path, light, is_bayer=True, tags=(), has_matrix=True, **layout):
    """`light` is linear sRGB, in which 1 fills the sensor's green. The camera is lit by daylight."""
    to_camera = XYZ_TO_CAMERA @ SRGB_TO_XYZ
    neutral = to_camera.sum(1) / to_camera[1].sum()
    sensed = (light @ to_camera.T / to_camera[1].sum()).clip(0, 1)
    counts = numpy.rint(BLACK + sensed * (WHITE - BLACK)).astype("uint16")

    def ratios(values):
        return [part for value in numpy.ravel(values) for part in (round(value * 10000), 10000)]

    tags = [
        *tags,
        (271, "s", 0, "Acme"),
        (272, "s", 0, "One"),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50714, "H", 1, BLACK),
        (50717, "H", 1, WHITE),
        (50728, "2I", 3, ratios(neutral)),
    ]
    if has_matrix:
        tags += [(50721, "2i", 9, ratios(XYZ_TO_CAMERA)), (50778, "H", 1, 21)]
    if is_bayer:
        rows, columns = numpy.indices(counts.shape[:2])
        counts = counts[rows, columns, rows % 2 + columns % 2]
        tags += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    kind = {"photometric": "cfa"} if is_bayer else {"photometric": "linear_raw", "planarconfig": "contig"}
    tifffile.imwrite(path, counts, extratags=tags, metadata=None, **kind, **layout)
    return path


@pytest.mark.parametrize("is_bayer", [True, False])
def test_a_dng_gives_the_scenes_light(tmp_path, is_bayer):
    photo = pixmoor.read_photo(write_dng(tmp_path / "a.dng", CHART, is_bayer))
    assert (photo.image.dtype, photo.metadata.encoding) == (
        "float16",
        pixmoor.ColourEncoding("bt709", "linear"),
    )
    found = photo.image[16::32, 16::32].reshape(-1, 3)
    assert_allclose(found[:-1], PATCHES[:-1], atol=0.002)
    assert found[-1].tolist() == [1, 1, 1]
    # A picture without burnt pixels is not brightened. Its name does not matter.
    dim = pixmoor.read_image(write_dng(tmp_path / "a.tif", numpy.full((32, 32, 3), 0.8), is_bayer))
    assert_allclose(dim, 0.8, atol=0.002)


def test_a_sensor_that_clips_below_its_formats_limit_still_burns_to_white(tmp_path):
    counts = numpy.random.default_rng(1).integers(1000, 2000, (64, 96), "uint16")
    tags = [
        (271, "s", 0, "PENTAX"),
        (272, "s", 0, "PENTAX K10D"),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
    ]

    def read(top):
        counts[:32] = top
        tifffile.imwrite(tmp_path / "a.pef", counts, photometric="cfa", extratags=tags, metadata=None)
        return pixmoor.read_image(tmp_path / "a.pef")[16, 48].tolist()

    assert read(55000) == [1, 1, 1]
    assert min(read(30000)) < 0.5


def test_raw_is_upright_and_the_same_on_every_thread(tmp_path, random):
    noise = random.uniform(0, 1, (600, 540, 3))
    path = write_dng(tmp_path / "a.dng", noise)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(pixmoor.read_image, [path] * 4)
    assert all(numpy.array_equal(first, other) for other in others)
    for orientation, turns in (3, 2), (6, -1), (8, 1):
        turned = write_dng(path, noise, tags=[(274, "H", 1, orientation)])
        assert_array_equal(pixmoor.read_image(turned), numpy.rot90(first, turns))


def test_raw_has_its_metadata(tmp_path):
    path = write_dng(tmp_path / "a.dng", CHART)
    tags = (
        "-ExposureTime=0.01 -FNumber=4 -ISO=200 -FocalLengthIn35mmFormat=36 -LensModel=Wide "
        "-GPSLatitude=48.5 -GPSLatitudeRef=N -GPSLongitude=2.25 -GPSLongitudeRef=W -GPSImgDirection=15 "
        "-GimbalYawDegree=10 -GimbalPitchDegree=-20 -GimbalRollDegree=0"
    )
    tool("exiftool", "-n", "-DateTimeOriginal=2024:03:31 02:30:00", *tags.split(), path)
    photo = pixmoor.read_photo(path)
    metadata = photo.metadata
    assert (metadata.camera_make, metadata.camera_model, metadata.lens_model) == ("Acme", "One", "Wide")
    assert (metadata.taken, metadata.gimbal_degrees) == ("2024:03:31 02:30:00", [10, -20, 0])
    assert (metadata.exposure, photo.focal_px) == pytest.approx((0.125, 96))
    assert photo.location == pixmoor.Location(48.5, -2.25, None, 15)


def test_bad_raw_is_named_with_the_cause(tmp_path):
    path = tmp_path / "bad.dng"
    strips, tiles = write_dng(path, CHART).read_bytes(), write_dng(path, CHART, tile=(32, 32)).read_bytes()
    huge = strips
    for tag, side in (256, 96), (257, 64), (278, 64):
        huge = huge.replace(struct.pack("<HHII", tag, 4, 1, side), struct.pack("<HHII", tag, 4, 1, 30000))
    for content, cause in [
        (
            write_dng(path, CHART, has_matrix=False).read_bytes(),
            r"LibRaw 0\.\d+.* colours of this camera, Acme One",
        ),
        (b"of a camera from next year" * 99, r"LibRaw 0\.\d+.* does not know this camera"),
        (strips[:-1000], "truncated"),
        (tiles[:-2048], "truncated"),
        (huge, "truncated"),
    ]:
        path.write_bytes(content)
        with pytest.raises(pixmoor.InputError, match=rf"bad\.dng: .*{cause}"):
            pixmoor.read_photo(path)


def decoded(srgb):
    return numpy.where(srgb < 10.3, srgb / 255 / 12.92, ((srgb / 255 + 0.055) / 1.055) ** 2.4)


@pytest.fixture
def shots(tmp_path, views):
    """A folder with each view as a DNG and as a JPEG."""
    for number, view in enumerate(views):
        write_dng(tmp_path / f"{number}.DNG", decoded(pixmoor.read_image(view)))
        pixmoor.write_image(tmp_path / f"{number}.JPG", pixmoor.read_image(view))
    return tmp_path


def test_raw_beside_its_jpeg_counts_once(shots, views):
    def used(source=shots):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            graph = pixmoor.Stitcher(source, device="cpu").match()
        return [photo.name[-5:] for photo in graph.cameras], [photo.name[-5:] for photo in graph.left_out]

    raws, jpegs = ([f"{number}.{kind}" for number in range(3)] for kind in ("DNG", "JPG"))
    assert used() == used(sorted(shots.iterdir())) == (raws, [])
    whole = (shots / "1.DNG").read_bytes()
    (shots / "1.DNG").write_bytes(whole[:-5000])
    assert used() == (jpegs, ["1.DNG"])
    (shots / "1.DNG").unlink()
    assert used() == (jpegs, [])
    # What the user has developed is preferred.
    (shots / "1.DNG").write_bytes(whole)
    for number, view in enumerate(views):
        (shots / f"{number}.JPG").unlink()
        shutil.copy(view, shots / f"{number}.png")
    assert used() == (["0.png", "1.png", "2.png"], [])


def test_raw_views_stitch_to_the_scenes_colours(tmp_path, views):
    scene = 0.8 * decoded(pixmoor.read_image(views[1]))
    files = [write_dng(tmp_path / f"{left}.dng", scene[:, left : left + 200]) for left in (0, 60, 121)]
    stitcher = pixmoor.Stitcher(files, device="cpu", model="flat")
    stitcher.write(stitcher.align().layouts[0], tmp_path / "light.exr")
    # Demosaicing blurs fine detail, so areas are compared.
    found, expected = (
        numpy.asarray(pixmoor.resize(one[4:-4, 4:-4].astype("float32"), (6, 4), interpolation="area"))
        for one in (pixmoor.read_image(tmp_path / "light.exr"), scene)
    )
    assert_allclose(found, expected, rtol=0.03)


def test_raw_views_are_shown_as_srgb_shows_the_scene_and_dark_ones_are_brightened(tmp_path, views):
    scene = decoded(pixmoor.read_image(views[1]))

    def areas(light):
        return numpy.asarray(
            pixmoor.resize(light[4:-4, 4:-4].astype("float32"), (6, 4), interpolation="area")
        )

    def shown(exposure):
        lit = exposure * scene
        files = [write_dng(tmp_path / f"{left}.dng", lit[:, left : left + 200]) for left in (0, 60, 121)]
        image = numpy.asarray(pixmoor.stitch(files, device="cpu", model="flat").image)
        assert image.dtype == "uint16"
        return areas(decoded(image / 257))

    assert_allclose(shown(1), areas(scene), rtol=0.04)
    assert (shown(0.1) > 0.3 * areas(scene)).all()
