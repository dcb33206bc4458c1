"""A single job of a batch, which runs either in this process or on a Ray worker."""

import importlib
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy

import pixmoor

FEATURES_VERSION = 1

Work = Callable[..., list[str]]


@dataclass(frozen=True)
class Outcome:
    """What became of one folder or picture."""

    source: Path
    output: Path
    status: Literal["done", "skipped", "failed"]
    error: str = ""
    notes: tuple[str, ...] = ()
    """The photos that were left out, and any further panoramas."""
    attempts: int = 0
    device: str = ""


@dataclass(frozen=True)
class Job:
    work: Work
    source: Path
    output: Path
    options: dict[str, Any]

    def is_finished(self) -> bool:
        return os.path.isfile(self.output)

    def attempt(self, device: pixmoor.Device, number: int) -> Outcome:
        """Runs the job once. Bad input gives a failed Outcome; errors that a retry might fix are raised."""
        try:
            self.output.parent.mkdir(parents=True, exist_ok=True)
            with device:
                notes = self.work(self.source, self.output, **self.options)
        except (pixmoor.InputError, pixmoor.NoAnswerError) as error:
            return self.failure(error, number)
        return Outcome(
            self.source, self.output, "done", notes=tuple(notes), attempts=number, device=device.id
        )

    def failure(self, error: Exception, attempts: int) -> Outcome:
        return Outcome(self.source, self.output, "failed", error=str(error) or repr(error), attempts=attempts)

    def run_here(self, device: pixmoor.Device, retries: int) -> Outcome:
        number = 1
        while True:
            try:
                return self.attempt(device, number)
            except (pixmoor.Error, OSError, MemoryError) as error:
                if number > retries:
                    return self.failure(error, number)
                if isinstance(error, pixmoor.DeviceError):
                    device = (
                        importlib.import_module("pixmoor._core")._next_device(device, str(error)) or device
                    )
            number += 1


@contextmanager
def replacing(output: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `output` once it is whole."""
    partial = output.with_name(f".pixmoor-{uuid.uuid4().hex}.tmp")
    try:
        with partial.open("xb") as file:
            yield file
        os.replace(partial, output)
    finally:
        partial.unlink(missing_ok=True)


def stitch_folder(source: Path, output: Path, quality: int, **options: Any) -> list[str]:
    stitcher = pixmoor.Stitcher(source, **options)
    project = stitcher.align()
    notes = [f"left out {photo.name}: {photo.reason}" for photo in project.left_out]
    for number, layout in enumerate(project.layouts[1:], 2):
        further = output.with_suffix(f".further-{number}{output.suffix}")
        stitcher.write(layout, further, quality=quality)
        notes.append(f"a further panorama is in {further}")
    # The main panorama is written last, because its existence marks the folder as finished.
    stitcher.write(project.layouts[0], output, quality=quality)
    return notes


def extract(source: Path, output: Path, kind: str, **options: Any) -> list[str]:
    image = pixmoor.read_image(source)
    if image.dtype.kind == "f":
        # The detectors' thresholds suit what the eye sees, not linear light.
        image = image.astype("float32").clip(0) ** (1 / 2.2)
    features = getattr(pixmoor, kind)(image, **options)
    with replacing(output) as file:
        numpy.savez(
            file,
            version=FEATURES_VERSION,
            keypoints=features.keypoints,
            descriptors=features.descriptors.numpy(),
            size=(image.shape[1], image.shape[0]),
        )
    return []
