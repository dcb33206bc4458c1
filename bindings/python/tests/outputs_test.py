"""The pixels of layers, cube faces, web tiles and pyramids."""

import itertools

import numpy
import pytest
import tifffile
from PIL import Image

import pixmoor

# Where each face looks, and the directions of its rows and its columns, with y down.
FACES = {
    "front": [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
    "right": [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    "back": [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
    "left": [(-1, 0, 0), (0, 0, 1), (0, 1, 0)],
    "up": [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
    "down": [(0, 1, 0), (1, 0, 0), (0, 0, -1)],
}


@pytest.fixture(scope="module")
def layout(views):
    stitcher = pixmoor.Stitcher(views, device="cpu")
    return stitcher.complete(stitcher.align().layouts[0])


def read(path):
    """tifffile needs a further package for LZW, and Pillow reads no deep colour."""
    with tifffile.TiffFile(path) as file:
        return numpy.asarray(Image.open(path)) if file.pages[0].compression.name == "LZW" else file.asarray()


def placed(path):
    """A layer or a mask on its canvas."""
    with tifffile.TiffFile(path) as file:
        tags, pixels = file.pages[0].tags, read(path)
        x, y = (
            round(
                numpy.divide(*tags[f"{axis}Position"].value) * numpy.divide(*tags[f"{axis}Resolution"].value)
            )
            for axis in "XY"
        )
        canvas = numpy.zeros((tags[33301].value, tags[33300].value, *pixels.shape[2:]), pixels.dtype)
    canvas[y : y + len(pixels), x : x + pixels.shape[1]] = pixels
    return canvas


def check_layers(stitcher, layout, folder, dtype, white):
    files = stitcher.write_layers(layout, folder / "layers")
    stitcher.write(layout, folder / "whole.tif")
    whole = read(folder / "whole.tif")
    layers, masks = numpy.array([*map(placed, files[:3])]), numpy.array([*map(placed, files[3:])]) > 0
    assert layers.dtype == whole.dtype == dtype
    assert numpy.array_equal(masks.sum(0), whole[..., 3] > 0)
    assert (layers[masks][:, 3] == whole[..., 3].max()).all()
    joined = (layers * masks[..., None]).sum(0).astype(float)
    assert abs(joined - whole)[whole[..., 3] > 0].mean() < white / 255
    return layers


@pytest.mark.parametrize("framing", [{}, {"yaw": 180, "fov": (360, 60)}, {"fov": (70, 20)}])
def test_layers_under_their_masks_are_the_panorama(quick_device, views, layout, tmp_path, framing):
    stitcher = pixmoor.Stitcher(views, alpha=True, **framing)
    layers = check_layers(stitcher, layout, tmp_path, "uint8", 255)
    if "yaw" in framing:
        assert (layers[:, :, 0, 3].any(1) & layers[:, :, -1, 3].any(1)).any(), "no photo lies across the join"


@pytest.mark.filterwarnings("ignore:.*found anew")
@pytest.mark.parametrize("is_linear", [False, True])
def test_layers_keep_16_bits_and_linear_light(device, views, layout, tmp_path, is_linear):
    deep = [numpy.asarray(Image.open(view)).astype("uint16") * 257 for view in views]
    stitcher = pixmoor.Stitcher(deep, alpha=True, rendering=pixmoor.RenderOptions(linear=is_linear))
    layers = check_layers(stitcher, layout, tmp_path, *(("float32", 1) if is_linear else ("uint16", 65535)))
    assert len(numpy.unique(layers[0])) > 2000


def test_a_layer_is_interpolated_outside_its_mask_too(quick_device, views, layout, tmp_path):
    files = pixmoor.Stitcher(views, width=2400).write_layers(layout, tmp_path)
    layer, mask = placed(files[1]), placed(files[4]) > 0
    repeats = (layer[:, 1:] == layer[:, :-1]).all(2)
    outside = (layer[..., 3] > 0) & ~mask
    assert repeats[outside[:, 1:]].mean() < repeats[mask[:, 1:]].mean() + 0.1


def test_a_photo_outside_the_view_has_no_layer(quick_device, views, layout, tmp_path):
    files = pixmoor.Stitcher(views, fov=(6, 6)).write_layers(layout, tmp_path)
    assert sorted(tmp_path.iterdir()) == files == [tmp_path / "layer-0001.tif", tmp_path / "mask-0001.tif"]


def sampled(sphere, name, size):
    """A face by bilinear interpolation."""
    ahead, right, down = numpy.array(FACES[name])
    steps = (numpy.arange(size) * 2 + 1) / size - 1
    x, y, z = (ahead + steps[:, None] * right + steps[:, None, None] * down).transpose(2, 0, 1)
    height, width = sphere.shape[:2]
    column = (numpy.arctan2(x, z) / 2 / numpy.pi + 0.5) * width - 0.5
    row = ((numpy.arctan2(y, numpy.hypot(x, z)) / numpy.pi + 0.5) * height - 0.5).clip(0, height - 1.001)
    left, top = numpy.floor(column).astype(int), row.astype(int)
    return sum(
        sphere[top + i, (left + k) % width]
        * ((1 - abs(row - top - i)) * (1 - abs(column - left - k)))[..., None]
        for i in (0, 1)
        for k in (0, 1)
    )


@pytest.mark.parametrize("angles", [{"yaw": 150}, {"pitch": 80, "roll": 20}, {"pitch": -90, "roll": 90}])
def test_faces_show_the_sphere_in_the_usual_orientation(quick_device, views, layout, tmp_path, angles):
    stitcher = pixmoor.Stitcher(views, full_sphere=True, alpha=True, width=1728, **angles)
    sphere = numpy.asarray(stitcher.render(layout).image.numpy(), float)
    stitcher.write_cube(layout, tmp_path, format="png")
    for name in FACES:
        face, expected = numpy.asarray(Image.open(tmp_path / f"{name}.png")), sampled(sphere, name, 550)
        inside = expected[..., 3] > 254.9
        assert set(numpy.unique(face[..., 3])) <= {0, 255}
        assert face[inside, 3].all()
        assert not face[expected[..., 3] == 0].any()
        assert abs(face - expected)[inside].sum() <= 1.5 * 4 * inside.sum()


def test_each_device_gives_the_cpus_faces(device, views, layout, tmp_path):
    def faces(**options):
        files = pixmoor.Stitcher(views, yaw=170, **options).write_cube(
            layout, tmp_path, size=200, format="tif"
        )
        return numpy.array([*map(read, files)], int)

    assert abs(faces() - faces(device="cpu")).mean() < 0.05


def test_a_sphere_that_does_not_fit_on_the_device_gives_the_same_faces(quick_device, views, layout, tmp_path):
    def faces(**options):
        stitcher = pixmoor.Stitcher(views, pitch=70, **options)
        return [file.read_bytes() for file in stitcher.write_cube(layout, tmp_path, size=1100, format="tif")]

    assert faces() == faces(max_memory_bytes=20 << 20)  # the sphere takes 23 MiB


def test_faces_keep_linear_light_and_bad_options_are_refused(quick_device, views, layout, tmp_path):
    stitcher = pixmoor.Stitcher(views, rendering=pixmoor.RenderOptions(linear=True))
    for options in {"format": "jpg"}, {"format": "gif"}, {"size": -1}, {"quality": 0}:
        with pytest.raises(pixmoor.InputError, match="cube"):
            stitcher.write_cube(layout, tmp_path / "cube", **options)
    assert not any(tmp_path.iterdir())
    stitcher.write_cube(layout, tmp_path, size=100)
    light = read(tmp_path / "front.tif")
    pixmoor.Stitcher(views).write_cube(layout, tmp_path, size=100)
    coded = numpy.asarray(Image.open(tmp_path / "front.jpg"))[40:60] / 255
    assert (light.dtype, light.min()) == ("float32", 0)
    assert light[40:60, :, :3].mean() == pytest.approx((coded**2.2).mean(), rel=0.15)


def test_faces_are_filled_and_layers_are_not(quick_device, views, layout, tmp_path):
    stitcher = pixmoor.Stitcher(views, fill=True)
    stitcher.write_cube(layout, tmp_path, size=100, format="tif")
    assert set(numpy.unique(read(tmp_path / "front.tif")[..., 3])) == {254, 255}
    assert (read(tmp_path / "back.tif")[..., 3] == 254).all()
    filled = [file.read_bytes() for file in stitcher.write_layers(layout, tmp_path)]
    assert filled == [file.read_bytes() for file in pixmoor.Stitcher(views).write_layers(layout, tmp_path)]


def halved(level):
    even = numpy.pad(level, [(0, len(level) % 2), (0, level.shape[1] % 2), (0, 0)], "edge").astype(float)
    return (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4


@pytest.mark.parametrize("name", ["pyramid.tif", "pyramid.ome.tif"])
def test_a_pyramid_has_the_panorama_and_its_means(quick_device, views, layout, tmp_path, name):
    stitcher = pixmoor.Stitcher(views, alpha=True, width=1501)
    stitcher.write(layout, tmp_path / "plain.tif")
    stitcher.write_pyramid(layout, tmp_path / name)
    with tifffile.TiffFile(tmp_path / name) as file:
        levels = [level.asarray() for level in file.series[0].levels]
        assert (file.pages[0].is_tiled, file.is_bigtiff) == (True, False)
        assert len(file.pages) == (1 if "ome" in name else 4)
    assert [level.shape[1] for level in levels] == [1501, 751, 376, 188]
    assert numpy.array_equal(levels[0], read(tmp_path / "plain.tif"))
    for finer, coarser in itertools.pairwise(levels):
        alpha = halved(finer[..., 3:])
        colours = halved(finer[..., :3] * finer[..., 3:].astype(float)) / alpha.clip(0.25)
        assert abs(coarser - numpy.dstack([colours, alpha])).max() <= 0.501
    with pytest.raises(pixmoor.InputError, match="only a TIFF"):
        stitcher.write_pyramid(layout, tmp_path / "pyramid.png")


def test_a_pyramid_keeps_the_planes_and_the_pixel_size_of_tiles(quick_device, random, tmp_path):
    noise = random.uniform(0, 4000, (2, 302, 562))
    slide = sum(noise[:, y : y + 300, x : x + 560] / 9 for y in range(3) for x in range(3)).astype("uint16")
    tiles = [tmp_path / f"{x}.tif" for x in (0, 240)]
    for tile, x in zip(tiles, (0, 240), strict=True):
        tags = {"axes": "CYX", "unit": "um"}
        tifffile.imwrite(tile, slide[..., x : x + 320], imagej=True, resolution=(2, 2), metadata=tags)
    stitcher = pixmoor.Stitcher(tiles)
    layout = stitcher.align().layouts[0]
    stitcher.write_pyramid(layout, tmp_path / "mosaic.tif")
    with tifffile.TiffFile(tmp_path / "mosaic.tif") as file:
        full, half, _ = file.series[0].levels
        assert (full.axes, 'PhysicalSizeX="0.5"' in file.ome_metadata) == ("CYX", True)
        assert abs(full.asarray() - slide.astype(int)).max() <= 1
        assert abs(half.asarray()[1] - halved(full.asarray()[1, ..., None])[..., 0]).max() <= 0.5
        assert half.keyframe.resolution == pytest.approx((1e4, 1e4))
    with pytest.warns(pixmoor.PixmoorWarning, match="only the first picture"):
        layers = stitcher.write_layers(layout, tmp_path / "layers")
    assert abs(placed(layers[1])[:, 240:, 0] - slide[0, :, 240:].astype(int)).max() <= 1
    with pytest.raises(pixmoor.InputError, match="flat scene"):
        stitcher.write_cube(layout, tmp_path / "cube")


def test_web_tiles_repeat_their_neighbours_also_across_the_join(quick_device, views, layout, tmp_path):
    # The second row of tiles is lower than the overlap.
    stitcher = pixmoor.Stitcher(views, yaw=180, fov=(360, 36.05), width=5150, projection="spherical")
    whole = stitcher.render(layout).image.numpy()
    assert len(whole) == 516
    padded = numpy.pad(numpy.pad(whole, [(0, 0), (8, 8), (0, 0)], "wrap"), [(8, 8), (0, 0), (0, 0)], "edge")
    files = stitcher.write_web(layout, tmp_path, quality=100)
    assert len(files) == 1 + 22 + 6 + 3 + 2 + 1
    for column, row in (0, 0), (1, 0), (10, 0), (0, 1), (10, 1):
        tile = numpy.asarray(Image.open(tmp_path / f"tiles/0/{column}-{row}.jpg"), float)
        assert abs(tile - padded[512 * row :, 512 * column :][:528, :528]).mean() < 1
