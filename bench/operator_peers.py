"""Times pixmoor's image operators beside NPP's, and its convolutions beside ncnn's on Vulkan, in one run.

Needs an NVIDIA GPU, nvcc with NPP, and ncnn. FOLDER holds panorama/redrock.
"""

import struct
import tempfile
from pathlib import Path

import ncnn
import numpy as np
from peers import Comparison, median_ms, parse_options, run_process, show

PLANES, SIDE = 64, 256


def ncnn_chain_ms(scratch: Path, blocks: int) -> float:
    """Of so many blocks in a row, with the upload and the download."""
    random = np.random.default_rng(1)
    lines = ["Input input 0 1 t0"]
    weights = b""
    for i in range(2 * blocks):
        count = 9 * PLANES if i % 2 == 0 else PLANES * PLANES
        kind, shape = (
            ("ConvolutionDepthWise", f"1=3 4=1 7={PLANES}") if i % 2 == 0 else ("Convolution", "1=1")
        )
        lines += [
            f"Split split{i} 1 2 t{i} a{i} b{i}",
            f"{kind} conv{i} 1 1 a{i} c{i} 0={PLANES} {shape} 5=1 6={count}",
            f"BinaryOp add{i} 2 1 c{i} b{i} d{i} 0=0",
            f"ReLU relu{i} 1 1 d{i} t{i + 1}",
        ]
        weights += struct.pack("<I", 0) + random.uniform(-0.02, 0.02, count + PLANES).astype("<f4").tobytes()
    (scratch / "param").write_text("\n".join(["7767517", f"{len(lines)} {10 * blocks + 1}", *lines, ""]))
    (scratch / "weights").write_bytes(weights)
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    if (
        ncnn.get_gpu_count() == 0
        or net.load_param(str(scratch / "param"))
        or net.load_model(str(scratch / "weights"))
    ):
        raise RuntimeError("ncnn has no Vulkan device, or refused the network")
    frame = random.uniform(-1, 1, (PLANES, SIDE, SIDE)).astype("f4")

    def run() -> None:
        extractor = net.create_extractor()
        extractor.input("t0", ncnn.Mat(frame))
        extractor.extract(f"t{2 * blocks}")

    return median_ms(run, 30)


def main() -> None:
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(options, Path(scratch))
        source = str(Path(__file__).with_name("npp_peer.cu"))
        run_process(["nvcc", "-std=c++17", source, "-lnppig", "-lnppif", "-lnppc", "-o", f"{scratch}/npp"])
        for case, theirs in map(str.split, run_process([f"{scratch}/npp"])[2].splitlines()):
            show(f"{case}, cuda", comparison.bench(case, "cuda"), "NPP", float(theirs), "ms")
        # The difference between two lengths leaves the transfers out.
        block_ms = (ncnn_chain_ms(Path(scratch), 101) - ncnn_chain_ms(Path(scratch), 1)) / 100
        show(
            "conv_block_fused, vulkan", comparison.bench("conv_block_fused", "vulkan"), "ncnn", block_ms, "ms"
        )


if __name__ == "__main__":
    main()
