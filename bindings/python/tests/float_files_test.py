"""OpenEXR, and TIFF of every depth, against tifffile, OpenEXR's own package and ImageMagick."""

import io
import struct

import numpy
import OpenEXR
import pytest
import tifffile
from harness_test import tool
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ImageCms

import pixmoor

LINEAR = pixmoor.ColourEncoding("bt709", "linear")
BT2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)
ACES = (0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767)


def light(random, dtype, channels=3):
    """Sixteen stops, and a few negative values."""
    return (numpy.exp2(random.uniform(-8, 8, (150, 37, channels))) - 0.01).astype(dtype).squeeze()


def write_exr(path, channels, **header):
    with OpenEXR.File({"compression": OpenEXR.PIZ_COMPRESSION, **header}, channels) as file:
        file.write(str(path))
    return path


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_exr_is_read_exactly(tmp_path, random, dtype):
    path, colour, grey = tmp_path / "a.exr", light(random, dtype), light(random, dtype, 1)
    tiles = OpenEXR.TileDescription()
    tiles.xSize, tiles.ySize = 16, 32
    window = (numpy.int32([-5, 7]), numpy.int32([31, 156]))
    for header in {}, {"type": OpenEXR.tiledimage, "tiles": tiles}, {"dataWindow": window}:
        for name, pixels in ("RGB", colour), ("Y", grey), ("beauty", colour):
            photo = pixmoor.read_photo(write_exr(path, {name: pixels}, **header))
            assert (photo.image.dtype, photo.metadata.encoding, photo.mask) == (dtype, LINEAR, None)
            assert_array_equal(photo.image, pixels)


def test_exr_primaries_alpha_and_values_that_are_no_numbers(tmp_path, random):
    pixels = numpy.dstack([light(random, "float32"), numpy.ones((150, 37), "float32")])
    pixels[0, :4] = (1, 2, 3, 0.5), (0, 0, 0, 0), (numpy.nan, 1, 1, 1), (numpy.inf, 1, 1, 1)
    photo = pixmoor.read_photo(write_exr(tmp_path / "a.exr", {"RGBA": pixels}, chromaticities=BT2020))
    assert (photo.metadata.encoding.primaries, photo.metadata.icc_profile) == ("bt2020", b"")
    assert photo.image[0, 0].tolist() == [2, 4, 6]
    assert numpy.argwhere(photo.mask == 0).tolist() == [[0, 1], [0, 2]]
    assert photo.image[0, 3, 0] == photo.image.max() < 256

    metadata = pixmoor.read_photo(
        write_exr(tmp_path / "a.exr", {"RGBA": pixels}, chromaticities=ACES)
    ).metadata
    profile = ImageCms.ImageCmsProfile(io.BytesIO(metadata.icc_profile)).profile
    # The published matrix from ACEScg to XYZ under D50.
    assert_allclose(profile.red_colorant[0], (0.6899, 0.2845, -0.0060), atol=1e-3)
    assert metadata.encoding.transfer == "linear"


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_floats_are_written_without_loss(tmp_path, random, dtype, channels):
    pixels = light(random, dtype, channels)
    if channels == 4:
        pixels[..., 3] = 1
        pixels[5] = 0
    metadata = pixmoor.Metadata(
        encoding=pixmoor.ColourEncoding("bt2020", "linear"), taken="2024:05:31 18:02:59"
    )
    for name in "a.exr", "a.tif":
        pixmoor.write_image(tmp_path / name, pixels, metadata=metadata)
        again = pixmoor.read_photo(tmp_path / name).metadata
        assert (again.taken, again.icc_profile) == (metadata.taken, b"")
        assert channels == 1 or again.encoding == metadata.encoding
    with OpenEXR.File(str(tmp_path / "a.exr")) as file:
        [stored] = file.channels().values()
        assert stored.pixels.dtype == dtype
        assert_array_equal(stored.pixels, pixels)
        assert_allclose(file.header()["chromaticities"], BT2020, atol=1e-6)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.pages[0].dtype == "float32"
        assert_array_equal(file.asarray(), pixels)
        assert file.pages[0].iccprofile[16:20] == (b"GRAY" if channels == 1 else b"RGB ")


def test_each_format_refuses_the_other_kind_of_pixels(tmp_path):
    for name, dtype, cause in ("a.jpg", "float32", ".exr or .tif"), ("a.exr", "uint16", "f16 or f32"):
        with pytest.raises(pixmoor.InputError, match=f"{name}: .*{cause}"):
            pixmoor.write_image(tmp_path / name, numpy.ones((4, 4, 3), dtype))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_float_tiff(tmp_path, random, dtype):
    pixels, path = light(random, dtype), tmp_path / "a.tif"
    for stored, layout in [
        (pixels, {"rowsperstrip": 16, "compression": "zlib"}),
        (pixels, {"tile": (32, 16), "byteorder": ">"}),
        (pixels.transpose(2, 0, 1), {"planarconfig": "separate"}),
    ]:
        tifffile.imwrite(path, stored, photometric="rgb", extratags=[(274, "H", 1, 6)], **layout)
        photo = pixmoor.read_photo(path)
        assert photo.metadata.encoding == LINEAR
        assert_array_equal(
            photo.image, numpy.rot90(pixels, -1).astype(dtype.replace("64", "32")), strict=True
        )


def test_floats_under_a_profile_with_curves_become_linear(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tifffile.imwrite(
        tmp_path / "a.tif", numpy.full((4, 5, 3), 0.5, "float16"), photometric="rgb", iccprofile=srgb
    )
    photo = pixmoor.read_photo(tmp_path / "a.tif")
    assert (photo.metadata.encoding, photo.metadata.icc_profile) == (LINEAR, b"")
    assert_allclose(photo.image, 0.21404, atol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "lowest", "highest", "expected"),
    [
        ("int8", 0, 127, "uint8"),
        ("int8", -128, 127, "float32"),
        ("int16", 0, 32767, "uint16"),
        ("int16", -1000, 3000, "float32"),
        ("int32", 0, 65535, "uint16"),
        ("int32", -1, 100, "float32"),
        ("uint32", 0, 4095, "uint16"),
        ("uint32", 0, 2**24, "float32"),
    ],
)
def test_integers_keep_their_values(tmp_path, dtype, lowest, highest, expected):
    pixels = numpy.linspace(lowest, highest, 35).astype(dtype).reshape(5, 7)
    tifffile.imwrite(tmp_path / "a.tif", pixels, byteorder=">")
    photo = pixmoor.read_photo(tmp_path / "a.tif")
    assert (photo.image.dtype, photo.metadata.encoding.transfer) == (expected, "unspecified")
    assert_array_equal(photo.image, pixels)


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("channels", [1, 3])
def test_packed_tiff_keeps_its_counts(tmp_path, random, bits, channels):
    counts = random.integers(0, 2**bits, (41, 37, channels), "uint16").squeeze()
    rows = numpy.packbits((counts[..., None] >> numpy.arange(bits)[::-1] & 1).reshape(41, -1), axis=1)
    tifffile.imwrite(tmp_path / "a.tif", rows, rowsperstrip=7, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        form = {"ImageWidth": 37, "BitsPerSample": bits, "SamplesPerPixel": channels}
        for tag, value in (form | {"PhotometricInterpretation": min(channels, 2)}).items():
            file.pages[0].tags[tag].overwrite(value)
    assert_array_equal(pixmoor.read_image(tmp_path / "a.tif"), counts, strict=True)
    tool("convert", tmp_path / "a.tif", "-depth", 16, tmp_path / "wide.tif")
    assert_allclose(tifffile.imread(tmp_path / "wide.tif") / 65535 * (2**bits - 1), counts, atol=1.5)


def test_bad_exr_is_named_with_the_cause(tmp_path, random):
    whole = write_exr(tmp_path / "a.exr", {"RGB": light(random, "float16")}).read_bytes()
    window = whole.index(b"dataWindow\0box2i\0") + 21

    def claiming(side):
        return whole[:window] + struct.pack("<4i", 0, 0, side - 1, side - 1) + whole[window + 16 :]

    cut = [(whole[:size], "truncated") for size in (6, 100, 400, len(whole) // 2, len(whole) - 1)]
    for content, cause in [*cut, (claiming(30_000), "truncated"), (claiming(10**8), "1000 megapixels")]:
        (tmp_path / "bad.exr").write_bytes(content)
        with pytest.raises(pixmoor.InputError, match=rf"bad\.exr: .*{cause}"):
            pixmoor.read_photo(tmp_path / "bad.exr")
