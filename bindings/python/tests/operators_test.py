"""Each operator's arguments reach the library in their right places. Its own tests check the arithmetic."""

import numpy
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor


@pytest.fixture
def grey(random):
    return random.integers(0, 256, (23, 37), "uint8")


def windows(image, rows, columns, mode):
    padded = numpy.pad(image.astype(float), ((rows // 2,) * 2, (columns // 2,) * 2), mode)
    return sliding_window_view(padded, (rows, columns))


def test_arithmetic(device, grey):
    other = grey[::-1]
    combined = pixmoor.combine(grey, "subtract", other, weights=(2, 1), offset=3)
    assert_array_equal(combined, (2.0 * grey - other + 3).clip(0, 255))
    colour = numpy.dstack([grey, other, grey // 2])
    assert_array_equal(pixmoor.convert_colours(colour, "rgb", "bgra").numpy()[..., :3], colour[..., ::-1])
    table = numpy.arange(768, dtype="float32").reshape(256, 3)
    assert_array_equal(pixmoor.look_up(colour, table), 3.0 * colour + [0, 1, 2])
    assert_array_equal(pixmoor.threshold(grey, 100, 9, kind="binary_inverse"), 9 * (grey <= 100))
    level = pixmoor.otsu(grey)
    assert_array_equal(pixmoor.threshold(grey, level), 255 * (grey > level.numpy()))
    with pytest.raises(ValueError, match="'plus' is not one of 'add', 'subtract'"):
        pixmoor.combine(grey, "plus", grey)
    with pytest.raises(ValueError, match="'float64' is not one of"):
        pixmoor.convert(grey, numpy.float64)


def test_measures(device, grey):
    assert_array_equal(pixmoor.histogram(grey, 8, 0, 128), numpy.bincount(grey.ravel() // 16)[:8])
    assert_allclose(pixmoor.summarise(grey), [grey.min(), grey.max(), grey.mean(), grey.std()], 1e-5)
    assert pixmoor.psnr(grey, grey ^ 1) == pytest.approx(20 * numpy.log10(255))
    assert pixmoor.ssim(grey, grey) == pytest.approx(1)


def test_geometry(device, grey):
    assert_array_equal(pixmoor.resize(grey, (74, 23), interpolation="nearest"), grey.repeat(2, axis=1))
    moved = numpy.pad(grey, ((1, 0), (2, 0)), constant_values=5)
    assert_array_equal(pixmoor.warp_affine(grey, [[1, 0, 2], [0, 1, 1]], (39, 24), fill=5), moved)
    matrix = numpy.array([[2, 0, 4], [0, 2, 2], [0, 0, 2]])
    assert_array_equal(pixmoor.warp_perspective(grey, matrix, (39, 24), fill=[5]), moved)
    places = numpy.dstack(numpy.meshgrid(numpy.arange(37.0), numpy.arange(23.0)))
    assert_array_equal(
        pixmoor.remap(grey, numpy.add(places, [1, 0]), border="wrap"), numpy.roll(grey, -1, axis=1)
    )
    camera = pixmoor.Intrinsics(30, 30, 18, 11, numpy.array([[0.1, 0, 0, 0, 0]]))
    undistorting = pixmoor.undistortion_map(camera, (37, 23))
    assert_allclose(undistorting.numpy()[11, 33], [18 + 15 * 1.025, 11], 1e-5)
    assert_allclose(pixmoor.undistort(grey, camera), pixmoor.remap(grey, undistorting), atol=1)


def test_filters(device, grey):
    assert_allclose(pixmoor.box_blur(grey, (5, 3)), windows(grey, 3, 5, "reflect").mean((2, 3)), atol=0.51)
    assert_array_equal(pixmoor.median_blur(grey, 3), numpy.median(windows(grey, 3, 3, "edge"), (2, 3)))
    assert_array_equal(pixmoor.morphology(grey, "dilate", (3, 1)), windows(grey, 1, 3, "edge").max((2, 3)))
    slope = numpy.outer([1, 2, 1], [-1, 0, 1])
    assert_array_equal(
        pixmoor.sobel(grey, 1, 0, border="wrap"), (windows(grey, 3, 3, "wrap") * slope).sum((2, 3))
    )
    bell = numpy.exp(-(numpy.arange(-2, 3) ** 2) / 8)
    blurred = (windows(grey, 5, 5, "reflect") * numpy.outer(bell, bell)).sum((2, 3)) / bell.sum() ** 2
    assert_allclose(pixmoor.gaussian_blur(grey, 2, size=5), blurred, atol=0.51)
    assert_array_equal(pixmoor.unsharp_mask(grey, 2, 0), grey)
    near = windows(grey, 7, 7, "reflect")
    paper = grey > near.mean((2, 3)) * (1 + 0.3 * (near.std((2, 3)) / 128 - 1)) + 4
    assert_array_equal(pixmoor.sauvola(grey, radius=3, k=0.3, offset=4), 255 * paper)


def test_pyramids(device, grey):
    levels = pixmoor.gaussian_pyramid(grey, 3)
    assert [level.shape for level in levels] == [(23, 37), (12, 19), (6, 10)]
    assert_array_equal(pixmoor.pyramid_down(grey), levels[1])
    assert pixmoor.pyramid_up(levels[1], (37, 23)).shape == grey.shape
    bands = pixmoor.laplacian_pyramid(grey, 3)
    assert_allclose(pixmoor.collapse_pyramid([bands[0], bands[1].numpy(), bands[2]]), grey, atol=1e-3)


def test_networks(device, random):
    picture = random.integers(0, 256, (9, 11, 3), "uint8")
    planes = pixmoor.to_tensor(picture, (11, 9), mean=(0.5, 0, 0), deviation=(1, 2, 1))
    expected = ((picture / 255 - [0.5, 0, 0]) / [1, 2, 1]).transpose(2, 0, 1)
    assert_allclose(planes, expected, atol=1e-6)
    weights, bias = random.normal(size=(4, 3, 3, 2)), random.normal(size=4)
    patches = sliding_window_view(numpy.pad(expected, ((0, 0), (1, 1), (0, 0))), (3, 2), (1, 2))[:, :, ::2]
    sums = (numpy.einsum("iyxrc,oirc->oyx", patches, weights) + bias[:, None, None]).clip(0)
    options = {"stride": (1, 2), "padding": (1, 0), "activation": "relu"}
    assert_allclose(pixmoor.conv2d(planes, weights, bias, **options), sums, atol=1e-5)
    assert pixmoor.conv2d(expected[None], weights, bias, **options).shape == (1, *sums.shape)
    with pytest.raises(pixmoor.InputError, match="input has 6 planes"):
        pixmoor.conv2d(numpy.zeros((6, 9, 11)), weights)


def test_elastography(quick_device, random):
    before = numpy.sin(numpy.arange(512) * 0.9) * random.normal(size=(2, 6, 64)).repeat(8, axis=2)
    result = pixmoor.elastography(before, numpy.roll(before, 3, axis=2), search=8)
    assert result.b_mode.shape == (12, 512)
    assert numpy.median(result.displacement) == pytest.approx(3, abs=0.05)
    assert result.draw((20, 30)).shape == (60, 20, 3)
    pixmoor.elastography(before, before, search=8, out=result)
    assert numpy.median(result.displacement) == pytest.approx(0, abs=0.05)


def test_features(device, views):
    first, second = (pixmoor.read_image(view) for view in views[:2])
    a, b = pixmoor.sift(first, max_features=300), pixmoor.sift(second, max_features=300)
    padded = a.padded()
    assert len(a) == padded.count.numpy() == 300 and not padded.overflowed.numpy()
    assert padded.keypoints.numpy().tolist() == [list(row) for row in a.keypoints.tolist()]
    assert_array_equal(padded.descriptors, a.descriptors)

    distances = numpy.linalg.norm(a.descriptors.numpy()[:, None] * 1.0 - b.descriptors.numpy(), axis=2)
    nearest, next_nearest = numpy.sort(distances)[:, :2].T
    matches = pixmoor.match(a, b, ratio=0.7).read()
    assert_array_equal(matches["query"], numpy.flatnonzero(nearest < 0.7 * next_nearest))
    assert_array_equal(matches["train"], distances.argmin(axis=1)[matches["query"]])
    assert len(matches) > 20

    again = pixmoor.Features(a.keypoints, a.descriptors.numpy().astype("float32"))
    assert_array_equal(again.keypoints, a.keypoints)
    assert_array_equal(pixmoor.match_pairs([b, again], [(0, 0), (1, 0)], ratio=0.7).read(1), matches)
    corners = pixmoor.orb(first, max_features=99, mask=numpy.indices(first.shape[:2])[1] > 160)
    assert corners.descriptors.shape[1] == 32 and corners.keypoints["x"].min() > 158
    blank = pixmoor.sift(numpy.zeros((40, 40), "uint8"))
    assert (len(blank), blank.descriptors.shape, blank.descriptors.device) == (0, (0, 128), device)


def test_files(tmp_path, random):
    path = tmp_path / "ä\udcff.png"
    pixels = random.integers(0, 65536, (5, 7, 3), "uint16")
    pixmoor.write_image(path, pixels[:, ::-1], metadata=pixmoor.Metadata(artist="Åsa"))
    photo = pixmoor.read_photo(path)
    assert_array_equal(photo.image, pixels[:, ::-1], strict=True)
    assert (photo.name, photo.mask, photo.metadata.artist) == (str(path), None, "Åsa")
    pixmoor.write_bilevel(tmp_path / "page.tif", pixels[..., 0] > 30000, dpi=(300, 200))
    assert pixmoor.read_photo(tmp_path / "page.tif").dpi == [300, 200]
    with pytest.raises(pixmoor.InputError, match="absent\udcff"):
        pixmoor.read_image(tmp_path / "absent\udcff")


def test_graphs(device, random):
    graph = pixmoor.Graph(
        lambda source, target: pixmoor.copy(pixmoor.convert(source, "uint8", offset=1), target)
    )
    target = pixmoor.empty((9, 9))
    for _ in range(3):
        source = random.integers(0, 99, (9, 9), "uint8")
        graph.run(source, target)
        assert_array_equal(target, source + 1)
    with pytest.raises(pixmoor.InputError, match="read-only"):
        graph.run(source, numpy.zeros((9, 9), "uint8").T)
    with pytest.raises(pixmoor.InputError, match="chain"):
        pixmoor.Graph(lambda array: array.numpy()).run(target)
    with pytest.raises(ZeroDivisionError):
        pixmoor.Graph(lambda array: 1 / 0).run(target)


def test_a_graph_refuses_an_output_that_overlaps(device):
    graph = pixmoor.Graph(lambda source, target: pixmoor.copy(pixmoor.convert(source, "uint8"), target))
    for whole in [pixmoor.empty((9, 9))] + [numpy.zeros((9, 9), "uint8")] * (device.info.api == "cpu"):
        graph.run(whole[:, :4], whole[:, 4:8])
        with pytest.raises(pixmoor.InputError, match="overlaps another argument"):
            graph.run(whole[:, :4], whole[:, 3:7])


def test_numpys_booleans_are_taken(grey):
    colour = numpy.dstack([grey, grey // 2, grey // 3])
    for truth in (numpy.True_, numpy.False_):
        expected = pixmoor.to_tensor(colour, 5, reverse_channels=bool(truth))
        assert_array_equal(pixmoor.to_tensor(colour, 5, reverse_channels=truth), expected)
        assert pixmoor.Location(is_heading_magnetic=truth).is_heading_magnetic is bool(truth)
    for other in ("no", 1, None):
        with pytest.raises(TypeError):
            pixmoor.to_tensor(colour, 5, reverse_channels=other)


def test_profiler(device, grey, tmp_path):
    with pixmoor.Profiler(tmp_path / "trace.json") as profiler:
        pixmoor.median_blur(grey, 3)
    assert "traceEvents" in (tmp_path / "trace.json").read_text()
    assert device.info.api == "cpu" or any("median" in time.name for time in profiler.kernel_times())


def test_optical_flow_alone_and_in_a_batch(device, random):
    scene = pixmoor.resize(
        random.integers(0, 256, (20, 30), "uint8"), (120, 80), interpolation="cubic"
    ).numpy()
    first, second = scene[4:-4, 6:-6], scene[2:-6, 9:-3]
    mask = numpy.ones_like(first)
    mask[:, :30] = 0
    options = {"finest_level": 0, "checks_backward": True}
    vectors, confidence = pixmoor.optical_flow(
        first, second, first_mask=mask, matches=[(50, 30, 47, 32)], **options
    )
    assert_allclose(numpy.median(vectors.numpy(), axis=(0, 1)), (-3, 2), atol=0.05)
    assert confidence.numpy()[:, :20].max() == 0
    assert confidence.numpy()[10:-10, 40:-10].min() > 0.7
    flows = pixmoor.optical_flows(
        [second, first],
        [first, second],
        first_masks=[mask, mask],
        matches=[[], [(50, 30, 47, 32)]],
        **options,
    )
    assert_array_equal(flows[1][0], vectors)
    with pytest.raises(pixmoor.InputError, match="each of the 2 pairs"):
        pixmoor.optical_flows([first, first], [second])
