"""Makes the pictures of docs/tutorial.md from `pixmoor demo`. Needs ffmpeg.

Usage: python3 tools/tutorial_pictures.py [PROGRAM]. The default program is build/bin/pixmoor.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 900
GAP = 6


def join(pictures: list[Path], scale: str, stack: str, output: Path) -> None:
    """Scales the pictures, and joins them by ffmpeg's `hstack` or `vstack` with white gaps."""
    padded = f"iw+{GAP}:ih" if stack == "hstack" else f"iw:ih+{GAP}"
    filters = [
        f"[{i}]format=rgb24,scale={scale}:flags=area"
        + (f",pad={padded}:color=white" if i + 1 < len(pictures) else "")
        + f"[p{i}]"
        for i in range(len(pictures))
    ]
    filters.append("".join(f"[p{i}]" for i in range(len(pictures))) + f"{stack}={len(pictures)}")
    inputs = [word for picture in pictures for word in ("-i", str(picture))]
    quality = ["-q:v", "6", "-pix_fmt", "yuvj420p", "-bitexact"] if output.suffix == ".jpg" else []
    graph = ["-filter_complex", ";".join(filters)]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *graph, *quality, str(output)], check=True)


def make_pictures(program: str, folder: Path, docs: Path) -> None:
    def pixmoor(*arguments: str | Path) -> None:
        subprocess.run([program, *arguments, "--device", "cpu", "--quiet"], check=True)

    def stitch(photos: list[Path], name: str, *flags: str) -> Path:
        output = folder / f"{name}.jpg"
        pixmoor("stitch", *photos, "-o", output, *flags)
        return output

    pixmoor("demo", "-o", folder)
    views = sorted(folder.glob("views/*.jpg"))
    three = views[:3]
    full_width = f"{WIDTH}:-2"

    join(three, "400:-2", "hstack", folder / "row.png")
    join([folder / "row.png", stitch(three, "first")], full_width, "vstack", docs / "tutorial-stitch.jpg")

    edges = [folder / "panorama.jpg", stitch(views, "cropped", "--crop"), stitch(views, "filled", "--fill")]
    join(edges, full_width, "vstack", docs / "tutorial-edges.jpg")

    projections = [stitch(three, name, "--crop", "--projection", name) for name in ("planar", "cylindrical")]
    planet = stitch(views, "planet", "--projection", "stereographic", "--fill", "--width", "800")
    join(projections, full_width, "vstack", folder / "column.png")
    join([folder / "column.png", planet], "-2:282", "hstack", docs / "tutorial-projections.jpg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/bin/pixmoor")
        make_pictures(given, Path(scratch), ROOT / "docs")
