"""Taking other libraries' arrays, and giving ours to them."""

import ctypes
import gc
import io
import weakref

import numpy
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import pixmoor

LAYOUTS = {
    "packed": lambda a: a,
    "cropped": lambda a: a[3:20, 5:30],
    "every other row": lambda a: a[::2],
    "every other column": lambda a: a[:, ::2],
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "one channel": lambda a: a[..., 1],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "planar": lambda a: a.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "one row": lambda a: a[4, :, 0],
    "one column": lambda a: a[:, :1, 0],
    "empty": lambda a: a[:0],
}


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float16", "float32"])
def test_any_layout_goes_in_and_out(device, random, dtype):
    whole = random.integers(0, 100, (23, 37, 3)).astype(dtype)
    for name, layout in LAYOUTS.items():
        source = layout(whole)
        for given in (source, OnlyDLPack(source), OldDLPack(source)):
            assert_array_equal(pixmoor.convert(given, dtype, offset=1).numpy(), source + 1, name, strict=True)
        canvas, expected = layout(numpy.zeros_like(whole)), layout(numpy.zeros_like(whole))
        expected[...] = source + 1
        assert pixmoor.convert(source, dtype, offset=1, out=canvas) is canvas
        assert_array_equal(canvas, expected, name)
        if canvas.base is not None:
            assert_array_equal(canvas.base, expected.base, name)


def test_other_forms_of_array(device, random):
    values = random.normal(size=(5, 7))
    assert_array_equal(pixmoor.asarray(values.T).numpy(), values.T.astype("float32"), strict=True)
    assert_array_equal(pixmoor.asarray(values > 0).numpy(), (values > 0).astype("uint8"), strict=True)
    assert_array_equal(pixmoor.copy([[1.0, 2.0]]).numpy(), [[1, 2]])
    rows = numpy.broadcast_to(numpy.arange(7, dtype="uint8"), (5, 7))
    assert_array_equal(pixmoor.copy(rows).numpy(), rows)
    unaligned = numpy.frombuffer(bytes(range(41)), "uint16", offset=1).reshape(4, 5)
    assert_array_equal(pixmoor.copy(unaligned).numpy(), unaligned)
    batch = random.random((2, 3, 5, 7), "float32")
    assert_array_equal(pixmoor.convert(batch, "float32", scale=2).numpy(), 2 * batch, strict=True)
    picture = pytest.importorskip("PIL.Image").new("RGB", (3, 2), (1, 2, 3))
    for form in (picture, picture.quantize(), picture.convert("CMYK")):
        assert pixmoor.copy(form).numpy().tolist() == [[[1, 2, 3]] * 3] * 2


def test_an_input_may_be_the_output(device, random):
    image = random.integers(0, 255, (200, 31), "uint8")
    expected = pixmoor.box_blur(image, 5).numpy()
    own, other = pixmoor.copy(image), image.copy()
    for source, out in [(own, own), (pixmoor.asarray(other), pixmoor.asarray(other)), (image, image)]:
        assert_array_equal(pixmoor.box_blur(source, 5, out=out), expected)


def test_shapes_and_outputs_are_held_to(device):
    zeros = numpy.zeros
    for call, text in [
        (lambda: pixmoor.combine(zeros((2, 3, 5)), "add", zeros((3, 2, 5))), r"b has the shape \(3, 2, 5\)"),
        (lambda: pixmoor.box_blur(zeros((9, 9), "u1"), 3, out=zeros((0, 0), "u1")), r"expected \(9, 9\)"),
        (lambda: pixmoor.threshold(zeros((9, 9), "u1"), 3, out=zeros((9, 9), bool)), "out is of bool"),
        (lambda: pixmoor.copy(zeros((2, 2), "u1"), as_strided(zeros(2, "u1"), (2, 2), (0, 1))), "broadcast"),
        (lambda: pixmoor.Features(zeros((1, 2)), zeros((2, 128)) + 0.1), "each of 1 keypoints"),
        (lambda: bool(pixmoor.empty(2)), "one element"),
    ]:
        with pytest.raises(ValueError, match=text):
            call()
    assert pixmoor.resize(zeros((9, 9, 1), "u1"), 5).shape == (5, 5, 1)
    assert (bool(pixmoor.copy(zeros(1))), int(pixmoor.copy([7.5])), float(pixmoor.copy([[7.5]]))) == (
        False,
        7,
        7.5,
    )
    graph = pixmoor.Graph(pixmoor.copy)
    assert [graph.run(zeros(shape)).shape[0] for shape in [(2, 8, 16), (8, 2, 16)]] == [2, 8]


@pytest.mark.parametrize(
    ("given", "error", "text"),
    [
        (numpy.zeros((4, 4), "int64"), ValueError, "source is of int64; convert"),
        (numpy.zeros((4, 4), ">u2"), pixmoor.InputError, "byte order"),
        (numpy.zeros((3, 9, 9), "uint8"), pixmoor.InputError, r"source has the shape \(3, 9, 9\)"),
        (numpy.zeros((1,) * 5, "uint8"), pixmoor.InputError, "5 axes"),
        ("photo.jpg", TypeError, "read_image"),
    ],
)
def test_what_is_no_image_is_named(given, error, text):
    with pytest.raises(error, match=text):
        pixmoor.box_blur(given, 3)


def test_read_only_memory_is_never_written(device):
    frozen = numpy.zeros((4, 4), "uint8")
    frozen.flags.writeable = False
    with pytest.raises(pixmoor.InputError, match="out is read-only"):
        pixmoor.copy(numpy.ones((4, 4), "uint8"), frozen)
    assert not numpy.shares_memory(pixmoor.Photo(frozen).image, frozen)
    view = pixmoor.asarray(frozen, device="cpu")
    assert not numpy.asarray(view).flags.writeable
    assert not numpy.from_dlpack(view).flags.writeable
    with pytest.raises(BufferError):
        view.__dlpack__()


def test_the_cpu_shares_memory_and_keeps_it_alive():
    source = numpy.arange(60, dtype="int16").reshape(6, 10)[1:, 2:7]
    array = pixmoor.asarray(source, device="cpu")
    assert (array.pointer, array.pitch, array.shape) == (source.ctypes.data, 20, (5, 5))
    assert not numpy.shares_memory(array.numpy(), source)
    back = numpy.from_dlpack(array)
    assert numpy.shares_memory(back, source) and back.strides == source.strides
    alive = weakref.ref(source)
    del source, array
    gc.collect()
    assert alive() is not None and back[0, 0] == 12
    del back
    pixmoor.synchronize(device="cpu")
    assert alive() is None


def flags_of(capsule):
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


def test_dlpack_honours_its_keywords(device, random):
    values = random.random((5, 7, 3), "float32")
    array = pixmoor.copy(values).region(1, 1, 4, 3)
    assert_array_equal(numpy.from_dlpack(array, device="cpu"), values[1:4, 1:5])
    assert flags_of(array.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=True)) == 2
    with pytest.raises(BufferError):
        array.__dlpack__(dl_device=(10, 0))
    if device.info.api == "cpu":
        assert numpy.from_dlpack(array, copy=False).ctypes.data == array.pointer
        assert numpy.from_dlpack(array, copy=True).ctypes.data != array.pointer
        assert not hasattr(array, "__cuda_array_interface__")
    else:
        with pytest.raises(BufferError, match="needs a copy"):
            array.__dlpack__(dl_device=(1, 0), copy=False)
        with pytest.raises(ValueError, match="needs a copy"):
            numpy.asarray(array, copy=False)
    if device.info.api == "vulkan":
        with pytest.raises(BufferError, match="Vulkan"):
            array.__dlpack__()
        return
    assert '"dltensor"' in repr(array.__dlpack__()) and '"dltensor"' in repr(
        array.__dlpack__(max_version=(0, 8))
    )
    assert flags_of(array.__dlpack__(max_version=(2, 0), stream=-1)) == 0
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=0)
    if device.info.api != "cuda":
        assert_array_equal(pixmoor.copy(OnlyDLPack(array)).numpy(), values[1:4, 1:5])


def test_unused_capsules_give_their_memory_back():
    cpu = pixmoor.Device("cpu")
    before = cpu.memory_usage().used_bytes
    capsules = [pixmoor.empty((99, 99), device=cpu).__dlpack__(max_version=v) for v in (None, (1, 0))]
    assert cpu.memory_usage().used_bytes > before
    capsules.clear()
    assert cpu.memory_usage().used_bytes == before


@pytest.mark.parametrize("library", ["jax.numpy", "torch"])
def test_other_libraries(quick_device, random, library):
    other = pytest.importorskip(library)
    values = random.integers(0, 99, (3, 8, 9)).astype("float32")
    result = pixmoor.convert(other.moveaxis(other.asarray(values), 0, 2), other.uint8, offset=1)
    assert other.from_dlpack(result).tolist() == (values.transpose(1, 2, 0) + 1).tolist()


def test_host_memory_that_the_device_reaches(device):
    mapped = pixmoor.empty((3, 5), "uint16", mapped=True)
    mapped.host_view()[...] = 7
    target = numpy.zeros((3, 5), "uint16")
    pixmoor.convert(mapped, "uint16", scale=2, out=pixmoor.view(target))
    pixmoor.synchronize()
    assert_array_equal(target, 14)


def test_arrays_stay_on_their_device(device):
    array = pixmoor.copy(numpy.ones((2, 2), "uint8"))
    with pixmoor.Device("cpu"):
        assert pixmoor.copy(array).device == device
    assert array.to("cpu").numpy().sum() == 4
    if device.info.api != "cpu":
        with pytest.raises(pixmoor.InputError, match=r"move it with \.to"):
            pixmoor.copy(array, device="cpu")


def test_jupyter_shows_pictures(device):
    image = pytest.importorskip("PIL.Image")
    ramp = numpy.tile(numpy.linspace(-1000, 3000, 3200, dtype="float32"), (4, 1))
    shown = image.open(io.BytesIO(pixmoor.asarray(ramp)._repr_png_()))
    assert (shown.size, shown.getextrema()) == ((1600, 2), (0, 255))
    assert pixmoor.empty((256,))._repr_png_() is None
