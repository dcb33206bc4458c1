"""Times pixmoor's inspection operators beside NPP's and CuPy's, on the same pixels, in one run.

Needs an NVIDIA GPU, cupy, Pillow and CUDA 13's NPP. FOLDER holds panorama/redrock.
"""

import ctypes
import json
import tempfile
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_size_t, c_void_p
from functools import partial
from pathlib import Path

import cupy
import numpy as np
from cupyx.scipy import ndimage, signal
from peers import median_ms, parse_options, run_process, show
from PIL import Image

# The case, the peer, and what enqueues the peer's work.
Peers = Iterator[tuple[str, str, Callable[[], object]]]
# From nppdefs.h.
REPLICATE, SOBEL, MASK_3X3, NORM_INF, NORM_L1 = 2, 0, 200, 0, 1


class Pair(ctypes.Structure):
    """An NppiSize or an NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class Context(ctypes.Structure):
    _fields_ = (("stream", c_void_p), ("counts", c_int * 4), ("shared_bytes", c_size_t), ("rest", c_int * 4))


class Npp:
    def __init__(self) -> None:
        self.libraries = [ctypes.CDLL(f"libnpp{part}.so.13") for part in ("c", "if", "ist")]
        card = cupy.cuda.runtime.getDeviceProperties(0)
        counts = (
            card[key] for key in ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock")
        )
        self.context = Context(None, (0, *counts), card["sharedMemPerBlock"], (card["major"], card["minor"]))

    def __call__(self, name: str, *arguments: object) -> None:
        function = next(getattr(library, name) for library in self.libraries if hasattr(library, name))
        given = [c_void_p(a.data.ptr) if isinstance(a, cupy.ndarray) else a for a in arguments]
        if (status := function(*given, *[self.context] * name.endswith("_Ctx"))) < 0:
            raise RuntimeError(f"{name} gave {status}")

    def scratch(self, name: str, *arguments: object) -> cupy.ndarray:
        size = c_size_t(0)
        self(name, *arguments, byref(size))
        return cupy.empty(max(size.value, 1), "u1")


def npp_peers(grey: cupy.ndarray) -> Peers:
    npp = Npp()
    height, width = grey.shape
    size = Pair(width, height)
    ends = (grey, width, size, Pair(0, 0), cupy.empty_like(grey), width, size)
    for side in (5, 15):
        kernel = (cupy.full(side * side, 1 / side**2, "f4"), Pair(side, side), Pair(side // 2, side // 2))
        yield (
            f"filter{side}_4k",
            "NPP",
            partial(npp, "nppiFilterBorder32f_8u_C1R_Ctx", *ends, *kernel, REPLICATE),
        )
    options = (
        SOBEL,
        MASK_3X3,
        20,
        60,
        NORM_L1,
        REPLICATE,
        npp.scratch("nppiFilterCannyBorderGetBufferSize", size),
    )
    yield "canny_4k", "NPP", partial(npp, "nppiFilterCannyBorder_8u_C1R_Ctx", *ends, *options)
    # NPP's labels are not consecutive. Making them so is a further call, which is not timed.
    ends_of_labels = ((grey > 127).astype("u1"), width, cupy.empty(grey.shape, "u4"), 4 * width, size)
    scratch = npp.scratch("nppiLabelMarkersUFGetBufferSize_32u_C1R", size)
    yield (
        "labels_4k",
        "NPP",
        partial(npp, "nppiLabelMarkersUF_8u32u_C1R_Ctx", *ends_of_labels, NORM_INF, scratch),
    )
    part = Pair(1920, 1080)
    for side in (8, 24, 96):
        pattern = grey[540 : 540 + side, 960 : 960 + side].copy()
        scores = cupy.empty((1081 - side, 1921 - side), "f4")
        scratch = npp.scratch("nppiValidNormLevelGetBufferHostSize_8u32f_C1R_Ctx", part)
        given = (grey, width, part, pattern, side, Pair(side, side), scores, scores.strides[0], scratch)
        yield f"match{side}_1080p", "NPP", partial(npp, "nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx", *given)


def normalised_correlation(image: cupy.ndarray, pattern: cupy.ndarray) -> cupy.ndarray:
    """By the FFT and integral images."""
    side = len(pattern)
    pattern = pattern.astype("f4") - pattern.mean(dtype="f4")
    products = signal.fftconvolve(image.astype("f4"), pattern[::-1, ::-1], "valid")

    def window_sums(values: cupy.ndarray) -> cupy.ndarray:
        table = cupy.pad(values.cumsum(0).cumsum(1), (1, 0))
        return table[side:, side:] - table[side:, :-side] - table[:-side, side:] + table[:-side, :-side]

    values = image.astype("f8")
    spreads = window_sums(values * values) - window_sums(values) ** 2 / pattern.size
    return products / cupy.sqrt(spreads * (pattern * pattern).sum())


def whole_pixel_shift(a: cupy.ndarray, b: cupy.ndarray, window: cupy.ndarray) -> int:
    power = cupy.fft.rfft2(b * window) * cupy.fft.rfft2(a * window).conj()
    return int(cupy.fft.irfft2(power / abs(power)).argmax())


def cupy_peers(grey: cupy.ndarray) -> Peers:
    for side in (5, 15):
        kernel = cupy.full((side, side), 1 / side**2, "f4")
        yield (
            f"filter{side}_4k",
            "CuPy",
            partial(ndimage.correlate, grey, kernel, cupy.empty_like(grey), "nearest"),
        )
    mask = grey > 127
    yield "labels_4k", "CuPy", partial(ndimage.label, mask, np.ones((3, 3)))
    labels = ndimage.label(mask, np.ones((3, 3)))[0].ravel()
    places = [axis.ravel() for axis in cupy.indices(grey.shape, "f4")]
    # The areas and centroids, without the boxes that ours has too.
    yield "statistics_4k", "CuPy", lambda: [cupy.bincount(labels, weights) for weights in (None, *places)]
    part = grey[:1080, :1920]
    for side in (8, 24, 96):
        pattern = part[540 : 540 + side, 960 : 960 + side]
        yield f"match{side}_1080p", "CuPy", partial(normalised_correlation, part, pattern)
    window = cupy.sqrt(cupy.outer(cupy.hanning(1080), cupy.hanning(1920))).astype("f4")
    yield "phase_1080p", "CuPy", partial(whole_pixel_shift, grey[3:1083, 7:1927], part, window)


def main() -> None:
    options = parse_options(__doc__)
    ours = {}
    with tempfile.TemporaryDirectory() as scratch:
        for device in options.devices:
            saved, report = Path(scratch, device), Path(scratch, f"{device}.json")
            flags = [
                "--device",
                device,
                "--data",
                options.folder,
                "--save",
                str(saved),
                "--report",
                str(report),
            ]
            print(run_process([options.pixmoor, "bench", "--filter", "inspect_", *flags])[2])
            ours[device] = {
                case["name"]: case["median_ms"] for case in json.loads(report.read_text())["cases"]
            }
        grey = cupy.asarray(np.asarray(Image.open(saved / "inspect_input.png")))

    def finish(work: Callable[[], object]) -> None:
        work()
        cupy.cuda.runtime.deviceSynchronize()

    for peers in (npp_peers, cupy_peers):
        for case, peer, work in peers(grey):
            theirs = median_ms(partial(finish, work), 3 * options.runs)
            for device, times in ours.items():
                show(f"{case}, {device}", times[f"inspect_{case}"], peer, theirs, "ms")


if __name__ == "__main__":
    main()
