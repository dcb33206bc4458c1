"""Measures pixmoor beside OpenCV, in one run on one machine.

Needs opencv-python-headless. FOLDER holds panorama/redrock, as for `pixmoor bench --data`.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Prints its own time, so that starting Python and importing OpenCV are not held against it.
OPENCV_STITCH = """
import sys, time, cv2
start = time.perf_counter()
status, panorama = cv2.Stitcher_create().stitch([cv2.imread(path) for path in sys.argv[2:]])
assert status == 0 and cv2.imwrite(sys.argv[1], panorama)
print(time.perf_counter() - start)
"""


def run_process(command: list[str]) -> tuple[float, float, str]:
    """Its seconds, its peak resident megabytes, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed with status {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def median_ms(work: Callable[[], object], runs: int) -> float:
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def show(case: str, ours: float, peer: str, theirs: float, unit: str) -> None:
    print(
        f"{case:<26}{ours:>9.3f} {unit:<3}{peer:>10}{theirs:>9.3f} {unit:<3}{theirs / ours:>6.2f}x",
        flush=True,
    )


class Comparison:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch

    @property
    def photos(self) -> list[str]:
        return sorted(map(str, Path(self.options.folder, "panorama/redrock").iterdir()))

    def bench(self, case: str, device: str) -> float:
        report = self.scratch / "report.json"
        flags = ["--filter", case, "--device", device, "--data", self.options.folder, "--report", str(report)]
        run_process([self.options.pixmoor, "bench", *flags])
        return float(json.loads(report.read_text())["cases"][0]["median_ms"])

    def whole_process(self) -> None:
        output, their_output = (str(self.scratch / name) for name in ("panorama.jpg", "opencv.jpg"))
        theirs = []
        ours: dict[str, list[tuple[float, float, str]]] = {device: [] for device in self.options.devices}
        # Taking turns spreads the machine's moods over both.
        for _ in range(self.options.runs):
            theirs.append(run_process([sys.executable, "-c", OPENCV_STITCH, their_output, *self.photos]))
            for device, runs in ours.items():
                flags = ["-o", output, "--quiet", "--device", device]
                runs.append(run_process([self.options.pixmoor, "stitch", *self.photos, *flags]))
        for device, runs in ours.items():
            seconds = statistics.median(float(run[2]) for run in theirs)
            show(f"whole stitch, {device}", statistics.median(run[0] for run in runs), "OpenCV", seconds, "s")
            megabytes = statistics.median(run[1] for run in theirs)
            show(
                f"peak memory, {device}", statistics.median(run[1] for run in runs), "OpenCV", megabytes, "MB"
            )

    def cpu_features(self) -> None:
        import cv2

        frame = cv2.imread(self.photos[0])
        for case, detector in {
            "sift_1080p": cv2.SIFT.create(8000),
            "orb_1080p": cv2.ORB.create(2000),
        }.items():
            theirs = median_ms(functools.partial(detector.detectAndCompute, frame, None), self.options.runs)
            show(f"{case}, cpu", self.bench(case, "cpu"), "OpenCV", theirs, "ms")

    def cpu_flow(self) -> None:
        import cv2

        first, second = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in self.photos[:2])
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        theirs = median_ms(functools.partial(flow.calc, first, second, None), self.options.runs)
        show("flow_1080p, cpu", self.bench("flow_1080p", "cpu"), "OpenCV", theirs, "ms")


def parse_options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder")
    parser.add_argument(
        "--pixmoor", default=str(Path(__file__).resolve().parent.parent / "build/bin/pixmoor")
    )
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--runs", type=int, default=7)
    return parser.parse_args()


def main() -> None:
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(options, Path(scratch))
        # First, since a child's peak memory counts this process's size when it started.
        comparison.whole_process()
        comparison.cpu_features()
        comparison.cpu_flow()


if __name__ == "__main__":
    main()
