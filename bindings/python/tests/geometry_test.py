import os
import pickle
import re
import runpy
import sys
from pathlib import Path

import numpy
import pytest
from snippets_test import ROOT

import pixmoor

CAMERA = pixmoor.Intrinsics(300, 300, 159.5, 119.5)
K = numpy.array([[300, 0, 159.5], [0, 300, 119.5], [0, 0, 1]])
ANGLE = numpy.radians(4)
TURN = numpy.array(
    [[numpy.cos(ANGLE), 0, numpy.sin(ANGLE)], [0, 1, 0], [-numpy.sin(ANGLE), 0, numpy.cos(ANGLE)]]
)
STEP = numpy.array([-0.96, 0, 0.28])
WARP = numpy.array([[0.95, 0.1, -6], [-0.08, 1.02, 12], [1e-4, -1e-4, 1]])


def mapped(matrix, points):
    moved = numpy.column_stack([points, numpy.ones(len(points))]) @ matrix.T
    return moved[:, :2] / moved[:, 2:]


def texture(random):
    coarse = random.integers(0, 256, (48, 64), dtype=numpy.uint8)
    return pixmoor.resize(coarse, (320, 240), interpolation="cubic", device="cpu").numpy()


def warped(image, matrix):
    return pixmoor.warp_perspective(image, matrix, (320, 240), device="cpu").numpy()


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["", *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name))


def test_points_of_any_layout_give_the_same_fit(random):
    a = random.integers(0, 300, (100, 2))
    b = mapped(WARP, a).astype("f4")
    b[60:] += random.uniform(10, 90, (40, 2))
    fit = pixmoor.fit_geometry(a, b)
    numpy.testing.assert_allclose(fit.matrix, WARP, atol=1e-4)
    assert fit.inliers.tolist() == list(range(60))
    assert pixmoor.fit_geometry(a.tolist(), b.reshape(-1, 1, 2)) == fit
    assert pixmoor.fit_geometry(numpy.asfortranarray(a), b, sigma=numpy.ones(100)) == fit
    assert pickle.loads(pickle.dumps(fit)) == fit
    assert pixmoor.fit_geometries([(a, b), (a[:3], b[:3]), ([], [])]) == [fit, None, None]
    assert pixmoor.fit_geometries([]) == []


def test_the_pose_allows_for_each_lens(random):
    def seen(points, camera):
        (k1, k2, p1, p2), (x, y) = camera.distortion[:4], (points[:, :2] / points[:, 2:]).T
        r2 = x * x + y * y
        radial = 1 + k1 * r2 + k2 * r2 * r2
        bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        bent_y = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
        return numpy.column_stack([bent_x * camera.fx + camera.cx, bent_y * camera.fy + camera.cy])

    points = random.uniform((-3, -3, 5), (3, 3, 10), (80, 3))
    cameras = (
        CAMERA.replace(distortion=(-0.3, 0.1, 0.002, -0.001)),
        pixmoor.Intrinsics(500, 510, 300, 200, (0.1, 0, 0, 0.003)),
    )
    a, b = seen(points, cameras[0]), seen(points @ TURN.T + STEP, cameras[1])
    pose = pixmoor.fit_geometry(a, b, model="essential", cameras=cameras)
    numpy.testing.assert_allclose(pose.rotation, TURN, atol=1e-7)
    numpy.testing.assert_allclose(pose.translation, STEP, atol=1e-7)
    numpy.testing.assert_allclose(pose.points, points, atol=1e-5)
    there, back = pixmoor.fit_geometries(
        [(a, b), (b, a)], model="essential", cameras=[cameras, cameras[::-1]]
    )
    assert there == pose
    numpy.testing.assert_allclose(back.rotation, TURN.T, atol=1e-7)


@pytest.mark.parametrize("detect", [pixmoor.sift, pixmoor.orb])
def test_features_and_matches_are_taken_directly(detect, device, random):
    image = texture(random)
    a, b, blank = (
        detect(one, max_features=300) for one in (image, warped(image, WARP), numpy.zeros_like(image))
    )
    fit = pixmoor.fit_geometry(a, b)
    corners = numpy.array([[40, 40], [280, 40], [40, 200], [280, 200]])
    assert abs(mapped(fit.matrix, corners) - mapped(WARP, corners)).max() < 1

    matches = pixmoor.match_pairs([a, b, blank], [(1, 0), (0, 1), (0, 2)])
    batch = pixmoor.fit_geometries(matches)
    assert batch == [pixmoor.fit_geometry(matches, pair=pair) for pair in range(3)]
    assert batch[1:] == [fit, None]
    here, there = pixmoor.matched_points(matches, pair=1)
    assert (there[:, 1] == b.keypoints["y"][matches.read(1)["train"]]).all()
    within = numpy.linalg.norm(mapped(fit.matrix, here) - there, axis=1) < 3
    assert fit.inliers.tolist() == numpy.flatnonzero(within).tolist()
    with pytest.raises(pixmoor.InputError, match="no pair 3"):
        pixmoor.fit_geometry(matches, pair=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": numpy.zeros((9, 3))}, r"`a` has the shape \(9, 3\)"),
        ({"b": numpy.zeros((8, 2))}, "`a` has 9 points, but `b` has 8"),
        ({"b": numpy.full((9, 2), numpy.nan)}, "match 0 .* finite"),
        ({"sigma": [1, 2]}, "`sigma` has 2 values for 9 matches"),
        ({"threshold": -1}, "`threshold`"),
        ({"model": "essential"}, "`cameras`"),
        ({"model": "rigid"}, "similarity"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(pixmoor.InputError, match=message):
        pixmoor.fit_geometry(**{"a": numpy.zeros((9, 2)), "b": numpy.zeros((9, 2))} | change)


@pytest.mark.parametrize("name", ["bark", "boat", "graf", "leuven"])
def test_oxford_pairs_give_the_published_homography(name, quick_device):
    folder = Path(os.environ.get("PIXMOOR_TEST_DATA", "absent")) / "oxford" / name
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    matches = pixmoor.match(*(pixmoor.sift(pixmoor.read_image(folder / f"img{n}.png")) for n in (1, 4)))
    fit = pixmoor.fit_geometry(matches)
    points = pixmoor.matched_points(matches)[0][fit.inliers]
    apart = mapped(fit.matrix, points) - mapped(numpy.loadtxt(folder / "H1to4p"), points)
    assert len(points) > 50
    assert numpy.linalg.norm(apart, axis=1).mean() < 1.5


def test_the_example_aligns_two_photos(random, quick_device, tmp_path, monkeypatch):
    image = texture(random)
    paths = [tmp_path / f"{name}.png" for name in ("moving", "fixed", "out")]
    pixmoor.write_image(paths[0], image)
    pixmoor.write_image(paths[1], warped(image, WARP))
    run_example("align_photos.py", monkeypatch, *paths)
    fixed, out = (pixmoor.read_image(path).astype(int) for path in paths[1:])
    assert abs(out - fixed).mean() < 1

    pixmoor.write_image(paths[1], texture(random))
    with pytest.raises(SystemExit, match="do not overlap"):
        run_example("align_photos.py", monkeypatch, *paths)


def test_the_example_finds_the_relative_pose(random, quick_device, tmp_path, monkeypatch, capsys):
    # Three walls, one above another, at these depths.
    first, second = texture(random), numpy.zeros((240, 320), numpy.uint8)
    for band, depth in enumerate((20, 12, 8)):
        rows = slice(80 * band, 80 * band + 80)
        wall = K @ (TURN + numpy.outer(STEP, [0, 0, 1 / depth])) @ numpy.linalg.inv(K)
        second[rows] = warped(first, wall)[rows]
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    pixmoor.write_image(paths[0], first)
    pixmoor.write_image(paths[1], second)
    run_example("relative_pose.py", monkeypatch, *paths, 300)
    turn, *move, _, depth = map(float, re.findall(r"-?[\d.]+", capsys.readouterr().out))
    assert (turn, depth) == pytest.approx((4, 12), rel=0.03)
    assert move == pytest.approx(-TURN.T @ STEP, abs=0.02)

    pixmoor.write_image(paths[1], warped(first, K @ TURN @ numpy.linalg.inv(K)))
    with pytest.raises(SystemExit, match="only turned"):
        run_example("relative_pose.py", monkeypatch, *paths, 300)
