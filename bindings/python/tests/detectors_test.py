"""The detectors' masks, batches and given keypoints."""

import numpy
import pytest
from numpy.testing import assert_array_equal

import pixmoor


def blobs(random, count):
    noise = random.integers(0, 256, (count, 24, 31, 3), "uint8")
    return numpy.asarray(pixmoor.resize(noise, (124, 96), interpolation="cubic").numpy())


@pytest.mark.parametrize(
    ("batch", "alone"), [(pixmoor.sift_batch, pixmoor.sift), (pixmoor.orb_batch, pixmoor.orb)]
)
def test_a_batch_gives_what_each_picture_gets(device, random, batch, alone):
    pictures = blobs(random, 3)
    mask = numpy.zeros((96, 124), "uint8")
    mask[:, :60] = 1
    found = batch(pictures, mask=mask, max_features=40)
    assert len(found) == 3
    for picture, features in zip(pictures, found, strict=True):
        expected = alone(picture, mask=mask, max_features=40)
        assert len(features) > 5
        assert features.keypoints["x"].max() < 61
        assert_array_equal(features.keypoints, expected.keypoints)
        assert_array_equal(features.descriptors, expected.descriptors)
    assert batch(pictures[:0]) == []


def test_given_keypoints_get_the_detectors_descriptors(device, random):
    picture = blobs(random, 1)[0]
    found = pixmoor.sift(picture, max_features=30, root=True)
    again = pixmoor.describe_sift(picture, found.keypoints, root=True)
    assert numpy.abs(numpy.asarray(again.descriptors, int) - numpy.asarray(found.descriptors, int)).max() <= 1
    with pytest.raises(pixmoor.InputError, match="keypoint 0 has a size of 0"):
        pixmoor.describe_sift(picture, numpy.array([[5, 5]], "float32"))
