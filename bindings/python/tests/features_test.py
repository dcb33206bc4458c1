"""Features from elsewhere, their slices and pickles, and pictures of them."""

import pickle

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor

GREEN, RED, YELLOW = (40, 230, 80), (240, 50, 50), (250, 220, 60)


def learned(random, count, length):
    descriptors = random.normal(size=(count, length))
    descriptors /= numpy.linalg.norm(descriptors, axis=1, keepdims=True)
    return random.uniform(0, 99, (count, 2)), descriptors.astype("float32")


@pytest.mark.parametrize("length", [64, 128, 256])
def test_learned_features_are_matched(device, random, length):
    places, descriptors = learned(random, 90, length)
    order = random.permutation(90)[:60]
    others = (descriptors[order] + random.normal(0, 0.01, (60, length))).astype("float16")
    a = pixmoor.Features(places, descriptors)
    b = pixmoor.Features(places[order], pixmoor.copy(others[::-1])[::-1])
    assert_array_equal(b.descriptors, others.astype("float32"), strict=True)
    assert_array_equal(a.padded().descriptors, descriptors)
    matches = pixmoor.match(b, a, cross_check=numpy.True_).read()
    distances = numpy.linalg.norm(others[:, None].astype(float) - descriptors, axis=2)
    assert_array_equal(matches["train"], order)
    assert_allclose(matches[["distance", "second_distance"]].tolist(), numpy.sort(distances)[:, :2], 1e-5)


def test_whole_floats_are_opencvs_bytes(random):
    places = numpy.zeros((5, 2))
    for length, dtype in [(128, "uint8"), (32, "uint8"), (64, "float32")]:
        descriptors = random.integers(0, 256, (5, length)).astype("float32")
        assert pixmoor.Features(places, descriptors).descriptors.dtype == dtype


def test_slices(device, views):
    features = pixmoor.sift(pixmoor.read_image(views[0]), max_features=50)
    keypoints, descriptors = features.keypoints, features.descriptors.numpy()
    for index in [slice(10), slice(None, None, -3), [4, -1, 4], keypoints["x"] > 150, slice(0), []]:
        assert_array_equal(features[index].keypoints, keypoints[index])
        assert_array_equal(features[index].descriptors, descriptors[index], strict=True)
    with pytest.raises(IndexError):
        features[[50]]
    with pytest.raises(TypeError, match="a slice"):
        features[0]


def test_pickles(device, views, random):
    image = pixmoor.read_image(views[0])
    for features in [
        pixmoor.sift(image, max_features=50),
        pixmoor.orb(image, max_features=50),
        pixmoor.Features(*learned(random, 20, 33)),
        pixmoor.Features(*learned(random, 0, 64)),
    ]:
        again = pickle.loads(pickle.dumps(features))
        assert again.device == device
        assert_array_equal(again.keypoints, features.keypoints)
        assert_array_equal(again.descriptors, features.descriptors, strict=True)
        matches = pixmoor.match_pairs([features, again[::-2]], [(0, 1), (1, 0)])
        with pixmoor.Device("cpu"):
            restored = pickle.loads(pickle.dumps(matches))
        assert len(restored.read(1)) == (len(features) + 1) // 2
        for pair in (0, 1):
            assert_array_equal(restored.read(pair), matches.read(pair))
    with pytest.raises(pixmoor.InputError, match="later pixmoor"):
        pixmoor.Features.__new__(pixmoor.Features).__setstate__((2,))


def places_of(picture, colour):
    return numpy.argwhere((picture == colour).all(axis=2))[:, ::-1]


def test_keypoints_are_drawn_at_their_size_and_angle():
    image = numpy.full((41, 61), 4000, "uint16")
    wild = [(numpy.nan, 0, 4, 0), (5, 5, numpy.inf, 0), (1e30, 5, 1e30, 0), (-99, -99, 4, 0)]
    picture = pixmoor.draw_keypoints(image, numpy.array([(30, 20, 20, 90), *wild]))
    assert (picture.shape, picture.dtype, picture[0, 0].tolist()) == ((41, 61, 3), "uint8", [249] * 3)
    offsets = places_of(picture, GREEN) - (30, 20)
    on_circle = abs(numpy.hypot(*offsets.T) - 10) < 0.75
    assert on_circle.sum() > 55
    assert offsets[~on_circle].tolist() == [[0, y] for y in range(10)]
    with pytest.raises(pixmoor.InputError, match="the image"):
        pixmoor.draw_keypoints(numpy.zeros((4, 4), "int32"), numpy.zeros((0, 2)))


def test_matches_are_drawn_side_by_side():
    a, b = numpy.full((30, 40), 7, "uint8"), numpy.full((20, 50, 4), 9, "uint8")
    first = pixmoor.Features(numpy.array([(5.0, 5), (20, 25)]), numpy.eye(2))
    second = pixmoor.Features(numpy.array([(30.0, 15), (10, 5)]), numpy.eye(2)[::-1])
    picture = pixmoor.draw_matches(a, first, b, second, pixmoor.match(first, second), inliers=[True, False])
    assert picture.shape == (30, 90, 3)
    assert picture[[0, 0, 29], [0, 89, 89], 0].tolist() == [7, 9, 0]
    line, red = places_of(picture, YELLOW), places_of(picture, RED)
    assert (set(line[:, 1]), line[:, 0].min(), line[:, 0].max()) == ({5}, 5, 50)
    assert_allclose(
        [red[red[:, 0] < 40].mean(axis=0), red[red[:, 0] > 40].mean(axis=0)], [(20, 25), (70, 15)]
    )
    same = pixmoor.draw_matches(a, first.keypoints, b, second.keypoints, [(0, 1), (1, 0)], inliers=[0])
    assert_array_equal(same, picture)
    mask = numpy.array([[1], [0]], "uint8")
    assert_array_equal(pixmoor.draw_matches(a, first, b, second, [(0, 1), (1, 0)], inliers=mask), picture)
    assert len(places_of(pixmoor.draw_matches(a, first, b, second, [(0, 1), (1, 0)]), RED)) == 0
    with pytest.raises(pixmoor.InputError, match="keypoint 2"):
        pixmoor.draw_matches(a, first, b, second, [(0, 2)])
