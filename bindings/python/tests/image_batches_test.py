"""Batches of (N, H, W, C) reach the library, and come back with their axes."""

import numpy
import pytest
from numpy.testing import assert_array_equal

import pixmoor


@pytest.mark.parametrize("channels", [1, 3])
def test_each_picture_gets_what_it_would_alone(device, random, channels):
    pictures = random.integers(0, 256, (3, 13, 17, channels), "uint8")
    homographies = numpy.eye(3) + random.normal(0, 0.01, (3, 3, 3))
    maps = random.uniform(-2, 18, (3, 5, 4, 2)).astype("float32")
    for operator, each, rest in [
        (pixmoor.warp_affine, homographies[:, :2], [(9, 7)]),
        (pixmoor.warp_perspective, homographies, [(9, 7)]),
        (pixmoor.remap, maps, []),
    ]:
        for given, own in [(each, each), (each[0], [each[0]] * 3)]:
            expected = numpy.stack(
                [operator(*pair, *rest).numpy() for pair in zip(pictures, own, strict=True)]
            )
            assert_array_equal(operator(pictures, given, *rest), expected, strict=True)
        with pytest.raises(pixmoor.InputError, match="for 3 pictures"):
            operator(pictures, each[:2], *rest)
    for operator in (pixmoor.resize, pixmoor.to_tensor):
        expected = numpy.stack([operator(picture, (4, 6)).numpy() for picture in pictures])
        assert_array_equal(operator(pictures, (4, 6)), expected, strict=True)
        for out in (numpy.empty_like(expected), pixmoor.empty(expected.shape, expected.dtype)):
            assert operator(pictures, (4, 6), out=out) is out
            assert_array_equal(out, expected)
        assert operator(pictures[:0], (4, 6)).shape == (0, *expected.shape[1:])


def test_other_axes_are_refused():
    with pytest.raises(pixmoor.InputError, match=r"\(pictures, rows, columns, channels\)"):
        pixmoor.resize(numpy.zeros((2, 3, 8, 8), "uint8"), 4)
    with pytest.raises(pixmoor.InputError, match=r"expected \(2, 4, 4, 3\)"):
        pixmoor.resize(numpy.zeros((2, 8, 8, 3), "uint8"), 4, out=numpy.zeros((4, 2, 4, 3), "uint8"))
    with pytest.raises(pixmoor.InputError, match="batch of one"):
        pixmoor.conv2d(numpy.zeros((2, 1, 8, 8), "float32"), numpy.zeros((1, 1, 3, 3), "float32"))
