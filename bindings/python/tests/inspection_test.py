"""The inspection operators' arguments reach the library in their right places."""

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor


@pytest.fixture
def texture(random):
    return pixmoor.gaussian_blur(random.integers(0, 256, (90, 120), "uint8"), 1).numpy()


def test_filters_edges_and_components(device, texture):
    kernel = numpy.array([[0, 0, -2]])
    found = pixmoor.filter_2d(texture, kernel, anchor=(0, 0), offset=3, border="wrap", as_float=True)
    assert_array_equal(found, 3 - 2.0 * numpy.roll(texture, -2, 1))
    squares = numpy.zeros((20, 30), "uint8")
    squares[2:8, 4:12] = squares[8:12, 12:14] = 100
    assert pixmoor.canny(squares, 100, 300).numpy().max() == 255
    assert pixmoor.canny(squares, 100, 500, l2_gradient=True).numpy().max() == 0
    assert pixmoor.connected_components(squares).numpy().max() == 1
    labels = pixmoor.connected_components(squares, connectivity=4)
    for given in (labels, labels.numpy()):
        assert pixmoor.component_statistics(given) == [
            pixmoor.ConnectedComponent(1, 4, 2, 8, 6, 48, 7.5, 4.5),
            pixmoor.ConnectedComponent(2, 12, 8, 2, 4, 8, 12.5, 9.5),
        ]


def test_finding_and_registering(device, texture):
    pattern = texture[30:50, 40:70]
    places = pixmoor.find_template(numpy.hstack([texture, texture]), pattern)
    assert_allclose(sorted((place.x, place.y) for place in places), [(40, 30), (160, 30)], atol=0.05)
    [best] = pixmoor.find_peaks(pixmoor.match_template(texture, pattern), least_score=0, max_count=1)
    assert_allclose((best.x, best.y, best.score), (40, 30, 1), atol=0.05)
    shift = pixmoor.phase_correlate(texture, numpy.roll(texture, (-2, 5), (0, 1)), hann_window=False)
    assert_allclose((shift.x, shift.y, shift.response), (5, -2, 1), atol=0.01)


def test_differences(device, texture):
    good, part = texture[5:85, 5:115], texture[7:87, 2:112].copy()
    assert_allclose(pixmoor.align_rigidly(good, part).matrix, [[1, 0, -3], [0, 1, 2]], atol=0.02)
    assert pixmoor.find_differences(good, part).regions == []
    part[38, 23:63] = 255
    found = pixmoor.find_differences(good, part)
    [region] = found.regions
    assert_allclose((region.x, region.y, region.width, region.height), (20, 39, 40, 3), atol=1)
    assert (found.labels.numpy() == region.label).sum() == region.area
    assert_allclose(found.aligned.numpy()[:30].astype(int), good[:30], atol=1)
    assert pixmoor.find_differences(good, part, least_area=500).regions == []


def test_fisheye(device, texture):
    camera = numpy.array([[50, 0, 60], [0, 40, 45], [0, 0, 1]])
    distortion = numpy.array([[0.1], [0], [0], [0]])
    view = [[20, 0, 10], [0, 20, 5], [0, 0, 1]]
    places = pixmoor.fisheye_undistortion_map(camera, distortion, (120, 90), view)
    angle = numpy.pi / 4
    assert_allclose(places.numpy()[5, 30], (60 + 50 * angle * (1 + 0.1 * angle**2), 45), atol=1e-3)
    found = pixmoor.undistort_fisheye(texture, camera, distortion, view, fill=7)
    assert_array_equal(found, pixmoor.remap(texture, places, fill=7))
    with pytest.raises(pixmoor.InputError, match="k4"):
        pixmoor.undistort_fisheye(texture, camera, [0, 0, 0, 0, 1])
