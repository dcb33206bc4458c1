"""Ordering and ownership beside PyTorch, CuPy and JAX, on a real GPU."""

import gc

import numpy
import pytest
from arrays_test import LAYOUTS, OldDLPack, OnlyDLPack
from numpy.testing import assert_array_equal

import pixmoor

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")
if not torch.cuda.is_available():
    pytest.skip("there is no CUDA device", allow_module_level=True)

# About half a second, which no call here takes unless it waits.
BUSY_CYCLES = 1_000_000_000


def occupy(stream):
    with torch.cuda.stream(stream):
        torch.cuda._sleep(BUSY_CYCLES)


class OnlyInterface:
    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


def test_sift_from_a_busy_stream_and_back_with_no_wait(views):
    image = pixmoor.read_image(views[0])
    expected = pixmoor.sift(image, max_features=400, device="cuda")
    keypoints, descriptors = expected.keypoints, expected.descriptors.numpy()
    inverted = torch.from_numpy(255 - image).cuda()
    device, side, reader = pixmoor.Device("cuda"), torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)
    for is_warm in (False, True):  # loading a kernel may wait
        torch.cuda.synchronize()
        before = device.counters()
        occupy(side)
        with torch.cuda.stream(side):
            tensor = 255 - inverted
            assert pixmoor.asarray(tensor).pointer == tensor.data_ptr()
            padded = pixmoor.sift(tensor, max_features=400).padded()
            tensor.zero_()
        in_torch = torch.from_dlpack(padded.descriptors)
        copy_in_torch = in_torch.clone()
        with reader:
            in_cupy = cupy.from_dlpack(padded.keypoints)
            copy_in_cupy = in_cupy.copy()
        after = device.counters()
        assert not is_warm or not side.query(), "the host waited"
        assert (after.host_waits, after.to_host_bytes) == (before.host_waits, before.to_host_bytes)
        assert (in_torch.data_ptr(), in_cupy.data.ptr) == (
            padded.descriptors.pointer,
            padded.keypoints.pointer,
        )
        assert_array_equal(copy_in_torch.cpu()[: len(keypoints)], descriptors)
        assert copy_in_cupy.get(reader)[: len(keypoints)].tolist() == [
            list(row) for row in keypoints.tolist()
        ]
        assert torch.from_dlpack(padded.count).item() == len(keypoints)
        del tensor, padded, in_torch, in_cupy, copy_in_torch, copy_in_cupy


@pytest.mark.parametrize("wrap", [lambda array: array, OnlyInterface, OnlyDLPack, OldDLPack])
def test_a_busy_cupy_stream_is_waited_for(wrap):
    with cupy.cuda.Stream(non_blocking=True) as side:
        array = cupy.zeros((64, 64), "float32")
        array += 1
        occupy(torch.cuda.ExternalStream(side.ptr))
        array += 1
        result = pixmoor.convert(wrap(array), "uint8")
    assert_array_equal(result.numpy(), 2)


def test_an_output_is_ready_for_its_own_stream():
    busy, side = pixmoor.Stream("cuda"), torch.cuda.Stream()
    with torch.cuda.stream(side):
        source = torch.ones(64, 64, device="cuda")
        out = torch.zeros_like(source)
        for scale in (2, 3):
            occupy(torch.cuda.ExternalStream(busy.handles["stream"]))
            pixmoor.convert(source, "float32", scale=scale, out=out, stream=busy)
            assert out.mean().item() == scale


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
def test_any_layout_stays_on_the_gpu(random, dtype):
    values = random.integers(0, 100, (23, 37, 3)).astype(dtype)
    device = pixmoor.Device("cuda")
    for name, layout in LAYOUTS.items():
        before = device.counters()
        out = layout(cupy.zeros(values.shape, "float32"))
        pixmoor.convert(layout(cupy.asarray(values)), "float32", offset=1, out=out)
        assert device.counters().replace(allocations=0) == before.replace(allocations=0), name
        assert_array_equal(out.get(), layout(values) + 1, name)
    planes = torch.from_numpy(values).cuda().permute(2, 0, 1).contiguous()
    assert_array_equal(pixmoor.copy(planes.permute(1, 2, 0)), values)


def test_the_cuda_interface(random):
    values = random.random((9, 11, 3), "float32")
    busy = pixmoor.Stream("cuda")
    whole = pixmoor.copy(values, stream=busy)
    pixmoor.convert(whole, "float32", scale=3, stream=busy)
    occupy(torch.cuda.ExternalStream(busy.handles["stream"]))
    array = pixmoor.convert(whole, "float32", scale=2, stream=busy).region(1, 2, 5, 4)
    told = array.__cuda_array_interface__
    assert (told["version"], told["stream"], told["strides"]) == (3, 1, (132, 12, 4))
    tensor, other = torch.as_tensor(array, device="cuda"), cupy.asarray(array)
    assert tensor.data_ptr() == other.data.ptr == array.pointer
    del array
    assert_array_equal(tensor.cpu(), 2 * values[2:6, 1:6])


def test_exported_memory_is_not_reused_under_a_consumer():
    side = torch.cuda.Stream()
    array = pixmoor.copy(numpy.full((512, 512), 7, "uint8"), device="cuda")
    with torch.cuda.stream(side):
        tensor = torch.from_dlpack(array)
        tensor.clone()
        occupy(side)
        late = tensor.clone()
    del array, tensor
    gc.collect()
    kept = [pixmoor.copy(numpy.zeros((512, 512), "uint8"), device="cuda") for _ in range(8)]
    side.synchronize()
    assert late.min().item() == 7 and kept[-1].numpy().max() == 0


def test_foreign_streams_and_devices(views):
    side = torch.cuda.Stream()
    assert pixmoor.Stream(foreign=side).__cuda_stream__() == (0, side.cuda_stream)
    array = pixmoor.copy(numpy.ones((9, 9), "uint8"), device=torch.device("cuda:0"), stream=side)
    assert torch.from_dlpack(array, device="cpu").sum() == 81
    with pytest.raises(pixmoor.InputError, match="is on cuda:0, and the call runs on cpu"):
        pixmoor.copy(torch.ones(4, 4, device="cuda"), device="cpu")
    arrays = [pixmoor.read_image(view) for view in views]
    panorama = pixmoor.stitch([torch.from_numpy(one).cuda() for one in arrays])
    assert_array_equal(torch.from_dlpack(panorama.image).cpu(), pixmoor.stitch(arrays, device="cuda").image)


def test_vulkan_reaches_pytorch_through_shared_memory():
    if not any(info.api == "vulkan" and info.is_gpu for info in pixmoor.list_devices()):
        pytest.skip("there is no Vulkan GPU")
    in_vulkan, in_cuda = pixmoor.allocate_shared("vulkan", "cuda", (9, 9))
    pixmoor.copy(numpy.full((9, 9), 3, "uint8"), in_vulkan)
    assert torch.from_dlpack(in_cuda).sum().item() == 243


def test_the_interpreter_exits_with_tensors_in_both_hands(run_python):
    script = """
import cupy, pixmoor, torch
device = pixmoor.Device("cuda")
ours = pixmoor.box_blur(torch.ones(999, 999, device="cuda"), 9, stream=pixmoor.Stream(device))
del device
theirs = [torch.from_dlpack(ours), cupy.from_dlpack(ours), cupy.asarray(ours)]
print(round(theirs[0].mean().item(), 3))
torch.cuda._sleep(200_000_000)
cycle = [pixmoor.asarray(torch.ones(9, 9, device="cuda")), pixmoor.copy(cupy.ones((9, 9))), theirs]
cycle.append(cycle)
"""
    assert run_python(script).strip() == "1.0"


def test_cupy_takes_slices_where_they_lie(random):
    values = random.integers(0, 256, (6, 8, 3), "uint8")
    whole = pixmoor.asarray(cupy.asarray(values))
    for index in [numpy.s_[1:4, 2:], numpy.s_[::2, :, 1], numpy.s_[::-1, :, ::-1]]:
        assert_array_equal(cupy.from_dlpack(whole[index]).get(), values[index])
        shared = cupy.asarray(whole[index])
        assert_array_equal(shared.get(), values[index])
        assert shared.data.ptr == whole[index].pointer
