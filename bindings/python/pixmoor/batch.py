"""Stitches many panoramas, or extracts the features of a data set, in this process or on a Ray cluster.

An output that exists is finished, since each is renamed into place, so a second run does only what is left.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy

import pixmoor

from . import _colmap, _jobs
from ._jobs import FEATURES_VERSION, Job, Outcome
from ._search import PICTURES, Search

__all__ = ["Outcome", "Report", "export_colmap", "extract_features", "load_features", "stitch"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Report:
    """One outcome for each source, in the order of their names."""

    outcomes: list[Outcome]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    def __str__(self) -> str:
        statuses = [outcome.status for outcome in self.outcomes]
        totals = ", ".join(f"{statuses.count(status)} {status}" for status in ("done", "skipped", "failed"))
        return "\n".join([totals, *(f"{outcome.source}: {outcome.error}" for outcome in self.failed)])


def stitch(
    folders: _Path | Iterable[_Path],
    output: _Path,
    *,
    extension: str = ".jpg",
    quality: int = 92,
    ray_address: str | None = None,
    device: pixmoor.Device | str | None = None,
    retries: int = 2,
    on_outcome: Callable[[Outcome], object] | None = None,
    **options: Any,
) -> Report:
    """Makes OUTPUT/NAME.jpg of each folder with pictures in it, at or below `folders`.

    `options` are those of `pixmoor.stitch`. Further panoramas of a folder go to NAME.further-2.jpg and on.
    """
    extension = "." + extension.removeprefix(".")
    if extension.lower() not in (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".exr"):
        raise pixmoor.InputError(f"the extension {extension} is not .jpg, .png, .tif or .exr")
    options.setdefault("alpha", not extension.lower().startswith(".jp") and not options.get("crop"))
    # Validate the options once, so that a wrong one raises here and does not fail every job.
    pixmoor.Stitcher([], device="cpu", **options)
    if options.get("masks"):
        options["masks"] = os.path.abspath(options["masks"])
    search = Search(folders, output)
    for path in search.files:
        if path.suffix.lower() in PICTURES:
            raise pixmoor.InputError(f"{path} is a picture; give the folder of each set")
    names = {
        path.parent: name.parent if name.parent.parts else Path(path.parent.name)
        for path, name in search.pictures.items()
    }
    jobs = search.jobs(names, extension, _jobs.stitch_folder, {"quality": quality, **options})
    searched = {folder.resolve() for folder in [*search.roots, *names]}
    if any(job.output.parent.resolve() in searched for job in jobs):
        raise pixmoor.InputError(f"{os.fspath(output)}: a later run would take its panoramas for photos")
    return _run(jobs, search.failures, ray_address, device, retries, on_outcome)


def extract_features(
    images: _Path | Iterable[_Path],
    output: _Path,
    *,
    kind: Literal["sift", "orb"] = "sift",
    ray_address: str | None = None,
    device: pixmoor.Device | str | None = None,
    retries: int = 2,
    on_outcome: Callable[[Outcome], object] | None = None,
    **options: Any,
) -> Report:
    """Makes OUTPUT/NAME.jpg.npz of each picture at or below `images`, which `load_features` reads.

    `options` are those of `pixmoor.sift` or `pixmoor.orb`.
    """
    if kind not in ("sift", "orb"):
        raise pixmoor.InputError(f"'{kind}' is not one of 'sift', 'orb'")
    getattr(pixmoor, kind)(numpy.zeros((0, 0), "uint8"), device="cpu", **options)
    search = Search(images, output)
    names = search.pictures | {path: Path(path.name) for path in search.files}
    jobs = search.jobs(names, ".npz", _jobs.extract, {"kind": kind, **options})
    return _run(jobs, search.failures, ray_address, device, retries, on_outcome)


def load_features(path: _Path, *, device: pixmoor.Device | str | None = None) -> pixmoor.Features:
    """Reads a file of `extract_features`."""
    try:
        with numpy.load(path) as arrays:
            version = int(arrays["version"])
            if version > FEATURES_VERSION:
                raise ValueError(f"it is of version {version}, which needs a later pixmoor")
            keypoints, descriptors = arrays["keypoints"], arrays["descriptors"]
    except Exception as error:  # NumPy, zipfile and zlib each raise their own exception types.
        raise pixmoor.InputError(f"{os.fspath(path)}: cannot read its features: {error}") from error
    return pixmoor.Features(keypoints, descriptors, device=device)


def export_colmap(
    images: _Path,
    output: _Path,
    *,
    pairs: int | Iterable[tuple[str, str]] | None = None,
    ratio: float = 0.8,
    cross_check: bool = True,
    device: pixmoor.Device | str | None = None,
    **options: Any,
) -> Report:
    """Makes OUTPUT/features/NAME.jpg.txt and OUTPUT/matches.txt of a folder of pictures, for COLMAP.

    It matches all pairs; or each picture with the next `pairs`, by name; or the given pairs of names, which
    are relative to `images`. `options` are those of `extract_features`, whose files lie beside the text.
    """
    if not os.path.isdir(images):
        raise pixmoor.InputError(f"{os.fspath(images)}: there is no such folder")
    folder = Path(os.path.abspath(output), "features")
    named = {path: name.as_posix() for path, name in Search(images, folder).pictures.items()}
    names = sorted(named.values())
    chosen = _colmap.choose_pairs(pairs, names)
    pixmoor.match_pairs([], [], ratio=ratio, cross_check=cross_check, device="cpu")

    def load(name: str) -> pixmoor.Features:
        return load_features(folder / f"{name}.npz", device=device)

    def export(outcome: Outcome) -> Outcome:
        if outcome.status == "failed":
            return outcome
        name = named[outcome.source]
        try:
            if cause := _colmap.refusal(name):
                raise pixmoor.InputError(cause)
            _colmap.write_features(outcome.source, outcome.output, folder / f"{name}.txt", load(name))
        except pixmoor.InputError as error:
            return replace(outcome, status="failed", error=str(error))
        return outcome

    outcomes = [export(one) for one in extract_features(images, folder, device=device, **options).outcomes]
    good = {named[outcome.source] for outcome in outcomes if outcome.status != "failed"}
    chosen = [(a, b) for a, b in chosen if names[a] in good and names[b] in good]
    folder.mkdir(parents=True, exist_ok=True)
    _colmap.write_matches(
        folder.parent / "matches.txt", names, chosen, load, ratio=ratio, cross_check=cross_check
    )
    return Report(outcomes)


def _run(
    jobs: list[Job],
    failures: list[Outcome],
    ray_address: str | None,
    device: pixmoor.Device | str | None,
    retries: int,
    on_outcome: Callable[[Outcome], object] | None,
) -> Report:
    outcomes: dict[Path, Outcome] = {}

    def tell(outcome: Outcome) -> None:
        outcomes[outcome.source] = outcome
        if on_outcome:
            on_outcome(outcome)

    for outcome in [
        *failures,
        *(Outcome(job.source, job.output, "skipped") for job in jobs if job.is_finished()),
    ]:
        tell(outcome)
    left = [job for job in jobs if job.source not in outcomes]
    if left and ray_address is None:
        opened = device if isinstance(device, pixmoor.Device) else pixmoor.Device(device)
        for job in left:
            tell(job.run_here(opened, retries))
    elif left and ray_address is not None:
        from ._cluster import run_on_ray

        run_on_ray(left, ray_address, str(device) if device else None, retries, tell)
    return Report([outcomes[source] for source in sorted(outcomes)])
