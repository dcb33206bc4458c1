"""Slices of a DeviceArray, against NumPy's of the same values."""

import numpy
import pytest
from numpy.testing import assert_array_equal

import pixmoor


def random_index(random, shape):
    def entry(size):
        if size > 0 and random.random() < 0.2:
            return int(random.integers(-size, size))
        ends = [int(random.integers(-size - 1, size + 2)) if random.random() < 0.4 else None for _ in "ab"]
        return slice(*ends, int(random.choice([1, 1, 1, 1, 2, -1, -3])))

    entries = [entry(size) for size in shape]
    cut = random.integers(len(entries) + 1)
    return (*entries[:cut],) if random.random() < 0.5 else (..., *entries[cut:])


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((9,), "float32"),
        ((7, 11), "uint8"),
        ((6, 7, 3), "uint16"),
        ((3, 5, 6), "int32"),
        ((3, 4, 5, 3), "uint8"),
    ],
)
def test_slices_of_slices_read_and_write_as_numpys_do(device, random, shape, dtype):
    for _ in range(40):
        expected = random.integers(0, 100, shape).astype(dtype)
        whole = pixmoor.copy(expected)
        view, wanted = whole, expected
        for _ in range(2):
            index = random_index(random, wanted.shape)
            view, wanted = view[index], wanted[index if ... in index else (*index, ...)]
        assert view.shape == wanted.shape
        assert_array_equal(view.numpy(), wanted, strict=True)
        assert_array_equal(numpy.asarray(view), wanted)
        assert_array_equal(view.copy().numpy(), wanted)
        assert_array_equal(view.to("cpu").numpy(), wanted)
        assert pixmoor.convert(view, dtype, offset=100, out=view) is view
        wanted += 100
        assert_array_equal(whole, expected)


def test_a_crop_or_a_picture_of_a_batch_is_used_where_it_lies(device, random):
    pictures = random.integers(0, 256, (3, 20, 30, 3), "uint8")
    batch = pixmoor.copy(pictures)
    crop = batch[1, 2:-2, 5:25]
    assert (len(batch), crop.pitch, crop.strides) == (3, 90, (90, 3, 1))
    assert [one.shape for one in batch] == [(20, 30, 3)] * 3
    assert batch[None, 0].shape == (1, 20, 30, 3)
    assert_array_equal(pixmoor.box_blur(crop, 3), pixmoor.box_blur(pictures[1, 2:-2, 5:25], 3))
    assert_array_equal(
        pixmoor.resize(batch[:, 3:9, :, ::-1], 8), pixmoor.resize(pictures[:, 3:9, :, ::-1], 8)
    )
    pixmoor.box_blur(crop[..., 0], 3, out=crop[..., 2])
    assert_array_equal(crop[..., 2], pixmoor.box_blur(pictures[1, 2:-2, 5:25, 0], 3))


def test_slices_are_exported(random):
    values = random.integers(0, 256, (6, 8, 3), "uint8")
    whole = pixmoor.copy(values, device="cpu")
    for index, shares in [(numpy.s_[1:4, 2:], True), (numpy.s_[::2, :, 1], True), (numpy.s_[::-1], False)]:
        exported = numpy.from_dlpack(whole[index])
        assert_array_equal(exported, values[index])
        assert numpy.shares_memory(exported, numpy.asarray(whole)) == shares
        assert whole[index].pointer == numpy.asarray(whole)[index].ctypes.data
    with pytest.raises(BufferError, match="negative step"):
        whole[::-1].__dlpack__(copy=False)


def test_bad_indices_are_named():
    array = pixmoor.empty((4, 5), device="cpu")
    for index, text in [
        (4, "index 4 is outside axis 0"),
        ((0, 0, 0), "too many"),
        ((..., ...), "one ellipsis"),
        ([0, 1], "only integers"),
        (True, "only integers"),
        (numpy.array([1]), "only integers"),
        ((None,) * 3, "at most 4 axes"),
    ]:
        with pytest.raises(IndexError, match=text):
            array[index]
    assert array[numpy.int64(1)].shape == (5,)
    frozen = numpy.zeros((4, 6), "uint8")
    frozen.flags.writeable = False
    with pytest.raises(pixmoor.InputError, match="read-only"):
        pixmoor.copy(frozen[:, :3], pixmoor.asarray(frozen, device="cpu")[:, ::2])
