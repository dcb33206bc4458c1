"""Writes the text files that COLMAP's `feature_importer` and `matches_importer` read."""

import importlib
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

import pixmoor

from ._jobs import replacing

Pairs = int | Iterable[tuple[str, str]] | None

READABLE = {".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm"}
DESCRIPTOR_BYTES = 128
# Pairs are matched between blocks of this many pictures, so that a data set of any size fits on the device.
BLOCK = 16

# For each EXIF orientation, what turns an upright place into a stored one: whether x is mirrored, whether y
# is, and whether they are then swapped.
UNDOING = {
    1: (False, False, False),
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}


def refusal(name: str) -> str:
    """Why COLMAP cannot take that picture. At one that it lacks, it would stop reading the matches."""
    if any(letter.isspace() for letter in name):
        return "COLMAP's list of matches cannot hold a name with a space"
    return "" if Path(name).suffix.lower() in READABLE else "COLMAP does not read this format as pixmoor does"


def keypoint_rows(keypoints: NDArray[Any], size: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Rows of x, y, scale and radians. COLMAP ignores EXIF's orientation, and has its first centre at 0.5."""
    places = numpy.stack([keypoints["x"], keypoints["y"]], axis=1).astype(float) + 0.5
    angles = numpy.radians(keypoints["angle"].astype(float))
    directions = numpy.stack([numpy.cos(angles), numpy.sin(angles)], axis=1)
    *mirrors, swaps = UNDOING[orientation]
    places, directions = numpy.where(mirrors, size - places, places), numpy.where(mirrors, -1, 1) * directions
    if swaps:
        places, directions = places[:, ::-1], directions[:, ::-1]
    angles = numpy.arctan2(directions[:, 1], directions[:, 0])
    return numpy.column_stack([places, keypoints["size"] / 2, angles])


def write_features(picture: Path, stored: Path, output: Path, features: pixmoor.Features) -> None:
    with numpy.load(stored) as arrays:
        size = arrays["size"]
    orientation = importlib.import_module("pixmoor._core")._stored_orientation(picture)
    rows = keypoint_rows(features.keypoints, size, orientation)
    descriptors = features.descriptors.numpy()
    if descriptors.dtype != "uint8" or descriptors.shape[1] != DESCRIPTOR_BYTES:
        # COLMAP holds only SIFT's descriptors, and needs none where it is given the matches.
        descriptors = numpy.zeros((len(rows), DESCRIPTOR_BYTES))
    with replacing(output) as file:
        file.write(f"{len(rows)} {DESCRIPTOR_BYTES}\n".encode())
        numpy.savetxt(file, numpy.hstack([rows, descriptors]), ["%.5f"] * 4 + ["%d"] * DESCRIPTOR_BYTES)


def choose_pairs(pairs: Pairs, names: list[str]) -> list[tuple[int, int]]:
    """Each pair once, as indices with the lower first."""
    if pairs is None:
        return list(itertools.combinations(range(len(names)), 2))
    if isinstance(pairs, int):
        if pairs < 1:
            raise pixmoor.InputError(f"`pairs` is {pairs}; expected at least 1 following picture")
        return [(a, b) for a in range(len(names)) for b in range(a + 1, min(a + 1 + pairs, len(names)))]
    indices = {name: index for index, name in enumerate(names)}
    chosen = set()
    for first, second in pairs:
        for name in (first, second):
            if name not in indices:
                raise pixmoor.InputError(f"`pairs` names {name}, which is not among the pictures")
        if first != second:
            chosen.add((min(indices[first], indices[second]), max(indices[first], indices[second])))
    return sorted(chosen)


def write_matches(
    output: Path,
    names: list[str],
    pairs: list[tuple[int, int]],
    load: Callable[[str], pixmoor.Features],
    **options: Any,
) -> None:
    def blocks_of(pair: tuple[int, int]) -> tuple[int, int]:
        return pair[0] // BLOCK, pair[1] // BLOCK

    with replacing(output) as file:
        for _, group in itertools.groupby(sorted(pairs, key=blocks_of), blocks_of):
            part = list(group)
            used = sorted({index for pair in part for index in pair})
            features = [load(names[index]) for index in used]
            matches = pixmoor.match_pairs(
                features, [(used.index(a), used.index(b)) for a, b in part], **options
            )
            for number, (a, b) in enumerate(part):
                found = matches.read(number)[["query", "train"]].tolist()
                lines = [f"{names[a]} {names[b]}", *(f"{query} {train}" for query, train in found), "\n"]
                file.write("\n".join(lines).encode(errors="surrogateescape"))
