"""The code in the README and the manual, and the files that it names, for the tests that run it."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def snippets(language):
    """Each block's text, by its page and line."""
    found = {}
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            found[f"{page.name}:{line}"] = block[1]
    assert found, language
    return found


def furnish(folder, views, series):
    for name in ("photos", "my-photos", "trips/harbour"):
        (folder / name).mkdir(parents=True)
        for view in views:
            shutil.copy(view, folder / name)
    for name, view in zip(("a.jpg", "b.jpg"), views, strict=False):
        shutil.copy(view, folder / name)
    shutil.copytree(series, folder / "ct")
    header = b"NRRD0004\ntype: uint8\nsizes: 4 4 4\nencoding: raw\n\n"
    (folder / "organs.nrrd").write_bytes(header + b"\1" * 64)
