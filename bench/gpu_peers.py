"""Times pixmoor on CUDA beside PyTorch, CuPy and CV-CUDA, in one run.

Needs an NVIDIA GPU, torch, cupy, cvcuda and opencv-python-headless. FOLDER holds panorama/redrock and
dicom/ct-hip. Only SIFT's time depends on what the pixels show, so the other peers work on noise.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cupy
import cv2
import cvcuda
import torch
from cupyx.scipy import ndimage
from peers import Comparison, median_ms, parse_options, show

Work = Callable[[], object]


def two_nearest(count: int) -> Work:
    a, b = (torch.nn.functional.normalize(torch.rand(count, 128, device="cuda")).half() for _ in range(2))

    def work() -> object:
        similarity = a @ b.T
        best, index = similarity.max(dim=1, keepdim=True)
        second = similarity.scatter_(1, index, -1).amax(dim=1, keepdim=True)
        return torch.lt(1 - best, 0.64 * (1 - second))

    return work


def three_planes() -> Work:
    """Sampling only, with the places worked out beforehand."""
    volume = torch.rand(1, 1, 200, 512, 512, device="cuda")
    turn = torch.linalg.matrix_exp(torch.tensor([[0, -0.1, 0.2], [0.1, 0, -0.3], [-0.2, 0.3, 0]])).T.cuda()
    side = torch.linspace(-1, 1, 1024, device="cuda")
    planes = [
        side[None, :, None] * turn[x] + side[:, None, None] * turn[y] for x, y in ((0, 1), (0, 2), (1, 2))
    ]
    places = torch.stack(planes)[None]
    return lambda: torch.nn.functional.grid_sample(volume, places, align_corners=True)


def sauvola() -> Work:
    page = cupy.random.randint(0, 256, (3000, 4000), dtype=cupy.uint8)

    def work() -> object:
        grey = page.astype(cupy.float32)
        mean = ndimage.uniform_filter(grey, 51)
        deviation = cupy.sqrt(cupy.maximum(ndimage.uniform_filter(grey * grey, 51) - mean * mean, 0))
        return grey > mean * (1 + 0.2 * (deviation / 128 - 1))

    return work


def sift(photo: str, is_doubled: bool) -> Work:
    """From a grey image. It keeps any 8,000 features, not the strongest."""
    grey = torch.from_numpy(cv2.imread(photo, cv2.IMREAD_GRAYSCALE)).cuda()
    image = cvcuda.as_tensor(grey[None, :, :, None], "NHWC")
    settings = {
        "contrast_threshold": 0.04 if is_doubled else 0.001,
        "flags": cvcuda.SIFT.USE_EXPANDED_INPUT if is_doubled else cvcuda.SIFT.USE_ORIGINAL_INPUT,
    }
    outputs = cvcuda.sift(image, 8000, **settings)
    return lambda: cvcuda.sift_into(*outputs, image, **settings)


def device_ms(work: Work) -> float:
    return median_ms(lambda: (work(), torch.cuda.synchronize()), 100)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(parse_options(__doc__), Path(scratch))
        for case, peer, work in (
            ("match_l2_8k", "PyTorch", two_nearest(8192)),
            ("match_l2_16k", "PyTorch", two_nearest(16384)),
            ("mpr_3x1024", "PyTorch", three_planes()),
            ("sauvola_12mp", "CuPy", sauvola()),
            ("sift_1080p", "CV-CUDA", sift(comparison.photos[0], is_doubled=True)),
            ("sift_1080p_native", "CV-CUDA", sift(comparison.photos[0], is_doubled=False)),
        ):
            show(f"{case}, cuda", comparison.bench(case, "cuda"), peer, device_ms(work), "ms")


if __name__ == "__main__":
    main()
