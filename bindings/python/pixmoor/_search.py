"""Finds a batch's pictures, and names its outputs."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pixmoor

from ._jobs import Job, Outcome, Work

PICTURES = {
    f".{extension}"
    for extensions in (
        "jpg jpeg jpe jfif png tif tiff heic heif avif webp bmp pgm pnm ppm exr",
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f",
    )
    for extension in extensions.split()
}


def _is_hidden(path: Path) -> bool:
    if sys.platform == "win32" and path.lstat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN:
        return True
    return path.name.startswith(".")


class Search:
    """Finds pictures recursively, skipping the output folder and hidden entries.

    Output names are relative to the source folder. With a list of sources, they start with the source's name.
    """

    def __init__(
        self,
        sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        output: str | os.PathLike[str],
    ):
        self.output = Path(os.path.abspath(output))
        self.pictures: dict[Path, Path] = {}
        self.failures: list[Outcome] = []
        if isinstance(sources, str | os.PathLike):
            self.roots = {Path(os.path.abspath(sources)): Path()}
        else:
            self.roots = {root: Path(root.name) for root in map(Path, map(os.path.abspath, sources))}
        for root in self.roots:
            if not root.exists():
                raise pixmoor.InputError(f"{root}: there is no such file or folder")
        self.files = [root for root in self.roots if not root.is_dir()]
        for root, name in self.roots.items():
            if root.is_dir():
                self._walk(root, name, {self.output.resolve()})

    def _walk(self, folder: Path, name: Path, closed: set[Path]) -> None:
        """`closed` holds the folders to skip. It includes the ancestors, since a symlink may lead to one."""
        try:
            entries = [(entry, entry.is_dir()) for entry in folder.iterdir() if not _is_hidden(entry)]
        except OSError as error:
            self._fail(folder, self.output / name, f"cannot read the folder: {error.strerror}")
            return
        closed = closed | {folder.resolve()}
        for entry, is_folder in entries:
            if is_folder and entry.resolve() not in closed:
                self._walk(entry, name / entry.name, closed)
            elif not is_folder and entry.suffix.lower() in PICTURES:
                self.pictures[entry] = name / entry.name

    def _fail(self, source: Path, output: Path, cause: str) -> None:
        self.failures.append(Outcome(source, output, "failed", error=cause))

    def jobs(self, names: dict[Path, Path], suffix: str, work: Work, options: dict[str, Any]) -> list[Job]:
        if not names and not self.failures:
            raise pixmoor.InputError("there are no JPEG, PNG, TIFF, HEIC or other pictures in what was given")
        uses = Counter(names.values())
        jobs = [
            Job(work, source, self.output / f"{name}{suffix}", options)
            for source, name in sorted(names.items())
        ]
        for job in jobs:
            if uses[names[job.source]] > 1:
                self._fail(job.source, job.output, f"another source would be written to {job.output} too")
        return [job for job in jobs if uses[names[job.source]] == 1]
