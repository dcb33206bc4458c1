"""Compares pixmoor's robust fits with OpenCV's, in accuracy and in CPU time on one thread.

Needs cv2. OXFORD holds the affine-covariant sets, such as graf/img1.png and graf/H1to2p.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import pixmoor

Array = NDArray[Any]
Fit = Callable[[], Any]

SIZE = np.array([1280.0, 960.0])
CAMERA = pixmoor.Intrinsics(1000, 1000, 640, 480)
K = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])
CONFIDENCE, NOISE = 0.999, 0.5
USAC = ("USAC_DEFAULT", "USAC_ACCURATE", "USAC_MAGSAC")
EPIPOLAR = ("fundamental", "essential")


@dataclass
class Scene:
    model: Any
    a: Array
    b: Array
    true_a: Array  # Exact matches, on which a fit's error is measured.
    true_b: Array
    matches: pixmoor.Matches | None = None


def homogeneous(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])


def project(matrix: Array, points: Array) -> Array:
    mapped = points @ matrix.T
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def error_of(scene: Scene, matrix: Array | None) -> float:
    """The mean distance of the exact matches from the model, in pixels."""
    if matrix is None or matrix.size == 0:
        return np.inf
    a, b = homogeneous(scene.true_a), homogeneous(scene.true_b)
    matrix = np.vstack([matrix, [0, 0, 1]])[:3]
    if scene.model not in EPIPOLAR:
        return float(np.linalg.norm(project(matrix, a) - scene.true_b, axis=1).mean())
    if scene.model == "essential":
        matrix = np.linalg.inv(K).T @ matrix @ np.linalg.inv(K)
    lines = a @ matrix.T
    slopes = np.column_stack([lines[:, :2], (b @ matrix)[:, :2]])
    return float((abs((lines * b).sum(1)) / np.linalg.norm(slopes, axis=1)).mean())


def inside(a: Array, b: Array, size: Array) -> tuple[Array, Array]:
    seen = ((b >= 0) & (b < size)).all(1)
    return a[seen], b[seen]


def exact_matches(model: str, on_plane: float, random: np.random.Generator) -> tuple[Array, Array]:
    a = random.uniform(0, SIZE, (4000, 2))
    if model in EPIPOLAR:
        rays = homogeneous(a) @ np.linalg.inv(K).T
        depths = random.uniform(4, 12, len(a))
        plane = 7 / (rays @ [*random.uniform(-0.4, 0.4, 2), 1])
        depths = np.where(random.random(len(a)) < on_plane, plane, depths)
        rotation, step = cv2.Rodrigues(random.normal(0, 0.1, 3))[0], random.normal(0, 1, 3)
        return inside(a, project(K, rays * depths[:, None] @ rotation.T + step / np.linalg.norm(step)), SIZE)
    matrix = np.eye(3)
    matrix[:2] = cv2.getRotationMatrix2D((0, 0), random.uniform(-180, 180), random.uniform(0.7, 1.3))
    if model != "similarity":
        matrix[:2, :2] += random.uniform(-0.15, 0.15, (2, 2))
    if model == "homography":
        matrix[2, :2] = random.uniform(-3e-4, 3e-4, 2)
    return inside(a, project(matrix, homogeneous(a - SIZE / 2)) + SIZE / 2, SIZE)


def synthetic(model: str, count: int, on_plane: float = 0) -> Iterator[Scene]:
    """1,000 matches, of which 700 go to a random place."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        true_a, true_b = exact_matches(model, on_plane, random)
        a, b = (points[:1000] + random.normal(0, NOISE, (1000, 2)) for points in (true_a, true_b))
        b[random.permutation(1000)[:700]] = random.uniform(0, SIZE, (700, 2))
        yield Scene(model, a, b, true_a, true_b)


def oxford(folder: Path, ratio: float) -> Iterator[Scene]:
    for path in sorted(folder.glob("*/H1to?p")):
        first, second = (pixmoor.read_image(path.parent / f"img{n}.png") for n in ("1", path.name[4]))
        matches = pixmoor.match(pixmoor.sift(first), pixmoor.sift(second), ratio=ratio)
        grid = np.mgrid[0 : first.shape[1] : 10, 0 : first.shape[0] : 10].reshape(2, -1).T
        truth = inside(grid, project(np.loadtxt(path), homogeneous(grid)), np.array(second.shape[1::-1]))
        yield Scene("homography", *pixmoor.matched_points(matches), *truth, matches)


def fits_of(scene: Scene) -> dict[str, Fit]:
    """Each gets the same points, threshold, confidence and limit of samples, and gives a matrix."""
    a, b, model = scene.a, scene.b, scene.model
    threshold = 1.5 if model in EPIPOLAR else 3.0
    limit = 10_000 if model == "essential" else 100_000

    def ours(*given: Any) -> Array | None:
        found = pixmoor.fit_geometry(
            *given, model=model, threshold=threshold, confidence=CONFIDENCE, max_samples=limit, cameras=CAMERA
        )
        return found.matrix if found else None

    def theirs(name: str) -> Any:
        method = getattr(cv2, name)
        if model == "homography":
            return cv2.findHomography(a, b, method, threshold, maxIters=limit, confidence=CONFIDENCE)[0]
        if model == "fundamental":
            return cv2.findFundamentalMat(a, b, method, threshold, CONFIDENCE, limit)[0]
        if model == "essential":
            return cv2.findEssentialMat(a, b, K, method, CONFIDENCE, threshold, limit)[0]
        estimate = cv2.estimateAffine2D if model == "affine" else cv2.estimateAffinePartial2D
        return estimate(a, b, None, method, threshold, limit, CONFIDENCE)[0]

    fits: dict[str, Fit] = {"pixmoor": partial(ours, a, b)}
    if scene.matches:
        fits["pixmoor, from Matches"] = partial(ours, scene.matches)
    peers = {"similarity": ("RANSAC",), "affine": (*USAC, "RANSAC")}.get(model, USAC)
    return fits | {name: partial(theirs, name) for name in peers}


def compare(title: str, scenes: Iterator[Scene], repeats: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {}
    for scene in scenes:
        for name, fit in fits_of(scene).items():
            times = []
            for _ in range(repeats):
                start = time.process_time()
                matrix = fit()
                times.append(time.process_time() - start)
            results.setdefault(name, []).append((error_of(scene, matrix), 1000 * min(times)))
    for name, rows in results.items():
        errors, milliseconds = np.array(rows).T
        figures = (
            f"{np.median(errors):8.3f} {errors.mean():8.3f} {errors.max():8.3f} {milliseconds.mean():8.2f}"
        )
        print(f"{title:30} {name:22} {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oxford", metavar="OXFORD", type=Path, nargs="?")
    parser.add_argument("--scenes", type=int, default=100, help="how many of each synthetic kind")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"{'OpenCV ' + cv2.__version__:42} error (px):   median     mean    worst   CPU ms")
    if options.oxford:
        with pixmoor.Device("cpu"):
            for ratio in (0.8, 1.0):
                compare(f"Oxford, ratio {ratio}", oxford(options.oxford, ratio), options.repeats)
    for model in ("homography", "affine", "similarity", *EPIPOLAR):
        compare(model, synthetic(model, options.scenes), options.repeats)
    for model in EPIPOLAR:
        compare(f"{model}, 90% on a plane", synthetic(model, options.scenes, 0.9), options.repeats)


if __name__ == "__main__":
    main()
