"""Pictures to and from bytes."""

import io

import numpy
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import pixmoor


@pytest.mark.parametrize(
    ("extension", "dtype"),
    [
        ("jpg", "uint8"),
        ("png", "uint8"),
        ("png", "uint16"),
        ("tif", "uint16"),
        ("tif", "float32"),
        ("exr", "float16"),
    ],
)
def test_the_bytes_are_those_of_a_file(random, tmp_path, extension, dtype):
    image = random.uniform(0, 255, (131, 37, 3)).astype(dtype)
    options = {"quality": 70, "metadata": pixmoor.Metadata(artist="Ada")}
    path = tmp_path / f"a.{extension}"
    pixmoor.write_image(path, image, **options)
    data = pixmoor.encode_image(extension, image, **options)
    assert (
        data
        == path.read_bytes()
        == pixmoor.encode_image("." + extension.upper(), pixmoor.copy(image), **options)
    )
    assert pixmoor.decode_photo(data).metadata == pixmoor.read_photo(path).metadata
    for given in (data, bytearray(data), memoryview(data), numpy.frombuffer(data, "uint8")):
        assert_array_equal(pixmoor.decode_image(given), pixmoor.read_image(path), strict=True)


def test_pillow_agrees(random):
    image = random.integers(0, 256, (23, 37, 3), "uint8")
    for name in ("png", "tiff"):
        assert_array_equal(Image.open(io.BytesIO(pixmoor.encode_image(name, image))), image)
    for name in ("png", "tiff", "bmp", "ppm"):
        Image.fromarray(image).save(file := io.BytesIO(), name)
        assert_array_equal(pixmoor.decode_image(file.getbuffer()), image)


def test_bad_input_is_named(random):
    image = random.integers(0, 256, (23, 37), "uint8")
    for data, text in [
        (b"", "empty"),
        (b"words", "not a JPEG"),
        (pixmoor.encode_image("png", image)[:99], ""),
    ]:
        with pytest.raises(pixmoor.InputError, match=f"upload 7: .*{text}"):
            pixmoor.decode_image(data, name="upload 7")
    for wrong in ("a.png", 5):
        with pytest.raises(TypeError):
            pixmoor.decode_image(wrong)
    for extension, given, text in [
        ("gif", image, r"\.png"),
        ("jpg", image / 2, "cannot hold"),
        ("png", image[:0], "37x0"),
    ]:
        with pytest.raises(pixmoor.InputError, match=text):
            pixmoor.encode_image(extension, given)
