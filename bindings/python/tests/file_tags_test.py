"""Colour tags, exposure and GPS in each format, against Pillow, ExifTool and FFmpeg."""

import io
import itertools
import json
import struct

import numpy
import pytest
from harness_test import tool
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, PngImagePlugin

import pixmoor
from pixmoor import ColourEncoding, Location, Metadata

PIXELS = numpy.full((64, 64, 3), (200, 60, 30), "uint8")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
ADOBE = ColourEncoding("adobe_rgb", "gamma22")
PLACE = Location(-33.856784, -70.215297, -12.5, 271.25, True)


def in_srgb(profile, pixels=PIXELS):
    return ImageCms.profileToProfile(Image.fromarray(pixels), io.BytesIO(profile), SRGB).getpixel((0, 0))


def tagged(path, *tags):
    if path.suffix == ".heic":
        tool("heif-enc", "-o", path, tagged(path.with_name("plain.png")))
    else:
        Image.fromarray(PIXELS).save(path)
    if tags:
        tool("exiftool", "-n", "-overwrite_original", *(f"-{tag}" for tag in tags), path)
    return path


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic"])
def test_exif_gives_exposure_location_and_adobe_rgb(tmp_path, name):
    tags = (
        "ExposureTime=0.004 FNumber=2.8 ISO=400 EXIF:ColorSpace=65535 InteropIndex=R03 GPSLatitudeRef=S "
        "GPSLatitude=33.856784 GPSLongitudeRef=W GPSLongitude=70.215297 GPSAltitudeRef=1 GPSAltitude=12.5 "
        "GPSImgDirectionRef=M GPSImgDirection=271.25 LensModel=Wide FocalLengthIn35mmFormat=28"
    )
    photo = pixmoor.read_photo(tagged(tmp_path / name, *tags.split()))
    metadata, place = photo.metadata, photo.location
    assert metadata.exposure == pytest.approx(0.004 * 400 / 2.8**2)
    assert (metadata.encoding, metadata.location, metadata.lens_model) == (ADOBE, None, "Wide")
    assert photo.focal_px == pytest.approx(28 * 64 * 2**0.5 / 43.27, 1e-3)
    assert_allclose((place.latitude, place.longitude), (PLACE.latitude, PLACE.longitude), atol=1e-6)
    assert (place.altitude_m, place.heading_degrees, place.is_heading_magnetic) == (-12.5, 271.25, True)
    plain = pixmoor.read_photo(tagged(tmp_path / f"plain {name}"))
    assert (plain.metadata, plain.location) == (Metadata(), None)


@pytest.mark.parametrize(
    ("tags", "exposure"),
    [
        ("ShutterSpeedValue=2 ApertureValue=4 ISO=200", 2 * 200 / 16),
        ("ExposureTime=0.5", 50),
        ("FNumber=8 ISO=100 GPSLatitude=0 GPSLongitude=0", 0),
    ],
)
def test_missing_tags(tmp_path, tags, exposure):
    photo = pixmoor.read_photo(tagged(tmp_path / "a.jpg", *tags.split()))
    assert (photo.metadata.exposure, photo.location) == (pytest.approx(exposure), None)


@pytest.mark.parametrize("form", ["yuv420p", "yuv444p10le"])
@pytest.mark.parametrize(
    ("tags", "encoding"),
    [
        (("bt709", "iec61966-2-1", "bt709", "tv"), ()),
        (("smpte432", "iec61966-2-1", "smpte170m", "pc"), ("display_p3", "srgb")),
        (("bt2020", "smpte2084", "bt2020nc", "pc"), ("bt2020", "pq")),
        (("bt2020", "arib-std-b67", "bt2020nc", "tv"), ("bt2020", "hlg")),
    ],
)
def test_nclx(tmp_path, tags, encoding, form):
    primaries, curve, matrix, levels = tags
    flags = (
        f"-vf scale=out_color_matrix={matrix.removesuffix('nc')}:out_range={levels},format={form},"
        f"setparams=color_primaries={primaries}:color_trc={curve}:colorspace={matrix}:range={levels} "
        "-crf 1 -cpu-used 8"
    )
    tool("ffmpeg", "-nostdin", "-i", tagged(tmp_path / "a.png"), *flags.split(), tmp_path / "a.avif")
    photo = pixmoor.read_photo(tmp_path / "a.avif")
    assert photo.metadata.encoding == ColourEncoding(*encoding)
    # The wrong matrix or range would move this colour by seven levels or more.
    assert_allclose(photo.image / numpy.iinfo(photo.image.dtype).max * 255, PIXELS, atol=3)


def test_png_chunks(tmp_path):
    def read(icc_profile=None, **chunks):
        info = PngImagePlugin.PngInfo()
        for name, content in chunks.items():
            info.add(name.encode(), content)
        Image.fromarray(PIXELS).save(tmp_path / "a.png", pnginfo=info, icc_profile=icc_profile)
        return pixmoor.read_photo(tmp_path / "a.png").metadata

    usual, linear = struct.pack(">I", 45455), struct.pack(">I", 100000)
    srgb, adobe = (
        struct.pack(">8I", 31270, 32900, 64000, 33000, *green, 15000, 6000)
        for green in [(30000, 60000), (21000, 71000)]
    )
    assert read(gAMA=usual, cHRM=srgb) == read(sRGB=b"\0") == Metadata()
    assert read(SRGB.tobytes(), cICP=bytes([9, 16, 0, 1])) == Metadata(
        encoding=ColourEncoding("bt2020", "pq")
    )
    assert_allclose(in_srgb(read(gAMA=linear).icc_profile), (229, 133, 96), atol=1)
    assert_allclose(in_srgb(read(gAMA=usual, cHRM=adobe).icc_profile), (231, 57, 21), atol=2)


def cmyk_profile():
    """Of a press on which each ink darkens, and moves a* and b* its own way."""
    inks = numpy.array(list(itertools.product((0, 1), repeat=4)))
    lab = (255, 128, 128) + inks @ [(-50, -25, -30), (-60, 40, -5), (-10, -5, 50), (-130, 0, 0)]
    identity = struct.pack(">9i", 65536, 0, 0, 0, 65536, 0, 0, 0, 65536)
    table = (
        b"mft1\0\0\0\0\4\3\2\0"
        + identity
        + bytes(range(256)) * 4
        + lab.astype("uint8").tobytes()
        + bytes(range(256)) * 3
    )
    header = struct.pack(">I4sI12s12s4s", 144 + len(table), b"", 0x02100000, b"prtrCMYKLab ", b"", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk_goes_through_its_profile(tmp_path, name):
    inks = Image.new("CMYK", (16, 16), (20, 200, 120, 40))
    inks.save(tmp_path / name, icc_profile=cmyk_profile())
    photo = pixmoor.read_photo(tmp_path / name)
    expected = ImageCms.profileToProfile(inks, io.BytesIO(cmyk_profile()), SRGB, outputMode="RGB")
    assert_allclose(photo.image, expected, atol=2)
    assert numpy.abs(photo.image - numpy.int32(inks.convert("RGB"))).max() > 30
    assert (photo.metadata.icc_profile, photo.metadata.encoding) == (b"", ColourEncoding("bt709", "srgb"))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_outputs_are_tagged(tmp_path, name):
    def profile(**metadata):
        pixmoor.write_image(tmp_path / name, PIXELS, metadata=Metadata(**metadata))
        return Image.open(tmp_path / name).info.get("icc_profile")

    assert_allclose(in_srgb(profile(encoding=ADOBE)), (231, 57, 21), atol=2)
    assert profile(encoding=ColourEncoding("bt709", "srgb")) is None
    assert profile(encoding=ADOBE, icc_profile=SRGB.tobytes()) == SRGB.tobytes()
    assert profile(encoding=ColourEncoding("bt2020", "hlg"))
    assert pixmoor.read_photo(tmp_path / name).metadata == Metadata(encoding=ColourEncoding("bt2020", "hlg"))
    assert name != "a.png" or b"cICP\x09\x12\0\1" in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_written_exif_is_valid(tmp_path, name):
    path = tmp_path / name
    full = Metadata(
        camera_make="Acme", lens_model="Wide", taken="2024:05:31 18:02:59", encoding=ADOBE, location=PLACE
    )
    for metadata in Metadata(), full:
        pixmoor.write_image(path, PIXELS, metadata=metadata)
        assert tool("exiftool", "-validate", "-warning", "-a", "-s3", path) == "OK\n"
    [found] = json.loads(tool("exiftool", "-json", "-n", path))
    assert (found["DateTimeOriginal"], found["LensModel"], found["GPSImgDirectionRef"]) == (
        full.taken,
        "Wide",
        "M",
    )
    numbers = [found[f"GPS{tag}"] for tag in ("Latitude", "Longitude", "Altitude", "ImgDirection")]
    assert_allclose(numbers, (PLACE.latitude, PLACE.longitude, -12.5, 271.25), atol=1e-7, rtol=0)
    with pytest.raises(pixmoor.InputError, match="`location` is not valid"):
        pixmoor.write_image(path, PIXELS, metadata=Metadata(location=Location(91, 0)))


def test_webp_bmp_and_pnm(tmp_path, random):
    colour = random.integers(1, 256, (23, 37, 4), "uint8")
    colour[3, 5, 3] = 0
    for name, pixels in [
        ("a.webp", colour),
        ("b.webp", colour[..., :3]),
        ("a.bmp", colour[..., :3]),
        ("b.bmp", colour[..., 0]),
        ("a.ppm", colour[..., :3]),
        ("a.pgm", colour[..., 0]),
    ]:
        path = tmp_path / name
        Image.fromarray(pixels).save(path, lossless=True, exact=True, icc_profile=SRGB.tobytes())
        photo = pixmoor.read_photo(path)
        assert_array_equal(photo.image, pixels[..., :3] if pixels.ndim == 3 else pixels, strict=True)
        assert photo.metadata.icc_profile == (SRGB.tobytes() if path.suffix == ".webp" else b"")
        assert (
            photo.mask is None if name != "a.webp" else numpy.argwhere(photo.mask == 0).tolist() == [[3, 5]]
        )
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(pixmoor.InputError, match=f"{name}: .*truncated"):
            pixmoor.read_photo(path)


@pytest.mark.parametrize(("white", "dtype"), [(15, "u1"), (4095, ">u2"), (65535, ">u2")])
def test_a_pnm_is_scaled_to_its_white(tmp_path, white, dtype):
    values = numpy.linspace(0, white, 6).astype(dtype).reshape(2, 3)
    (tmp_path / "a.pgm").write_bytes(b"P5\n# a comment\n3 2\n%d\n" % white + values.tobytes())
    assert_allclose(pixmoor.read_image(tmp_path / "a.pgm"), values / white * numpy.iinfo(dtype).max, atol=0.5)
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 30000 %d\n" % white + values.tobytes())
    with pytest.raises(pixmoor.InputError, match="truncated"):
        pixmoor.read_image(tmp_path / "a.pgm")
