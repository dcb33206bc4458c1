import json
import pickle
import subprocess
import sys
import threading

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor

pytestmark = pytest.mark.usefixtures("quick_device")


def test_files_and_arrays_give_what_the_command_gives(views, tmp_path):
    report = tmp_path / "report.json"
    command = ["stitch", views[0].parent, "-o", tmp_path / "command.png", "--crop", "--report", report]
    subprocess.run([sys.executable, "-m", "pixmoor", *command], check=True)
    panorama = pixmoor.stitch(views[0].parent, crop=True)
    panorama.save(tmp_path / "python.png")
    assert_array_equal(
        pixmoor.read_image(tmp_path / "python.png"), pixmoor.read_image(tmp_path / "command.png")
    )
    for camera, told in zip(
        panorama.cameras, json.loads(report.read_text())["panoramas"][0]["images"], strict=True
    ):
        assert (camera.name, camera.focal_px) == (told["path"], told["focal_px"])
        assert_array_equal(camera.rotation.ravel(), told["rotation"])
    assert panorama._repr_png_().startswith(b"\x89PNG")

    arrays = [pixmoor.read_image(view) for view in views]
    expected = pixmoor.stitch(arrays, width=500).image.numpy()
    assert expected.shape[1:] == (500, 3) and expected.mean() > 50
    on_device = [pixmoor.copy(array) for array in arrays]
    mixed = [pixmoor.Photo(arrays[0]), on_device[1], numpy.asfortranarray(arrays[2])]
    for photos in (on_device, mixed, numpy.stack(arrays), iter(arrays[::-1])):
        assert_array_equal(pixmoor.stitch(photos, width=500).image, expected)


def test_stages_give_results_that_can_be_changed_and_given_back(views, tmp_path):
    stitcher = pixmoor.Stitcher(views)
    graph = stitcher.match()
    pair = max(graph.pairs, key=lambda pair: len(pair.points))
    inlier = next(point for point in pair.points if point.kind == "inlier")
    mine = pixmoor.PhotoPair(pair.a, pair.b, [pixmoor.ControlPoint(inlier.a, inlier.b)])
    project = stitcher.optimise(graph.replace(pairs=[*graph.pairs, mine]))
    layout = stitcher.complete(project.layouts[0])
    assert any(mine.points[0] in pair.points for pair in layout.control_points)
    assert layout.photometry == stitcher.estimate_photometry(layout)
    assert pickle.loads(pickle.dumps(layout)) == layout
    project.replace(layouts=[layout]).save(tmp_path / "p.json")
    assert pixmoor.Project.load(tmp_path / "p.json").layouts[0].seams == layout.seams

    plain = stitcher.render(project.layouts[0]).image.numpy()
    assert_array_equal(stitcher.render(layout).image, plain)
    seams = layout.seams.replace(labels=numpy.zeros_like(layout.seams.labels))
    assert (stitcher.render(layout.replace(seams=seams)).image.numpy() != plain).mean() > 0.02
    bent = layout.cameras[0].replace(displacement=numpy.full((2, 3, 2), 1.5))
    assert bent.displacement.shape == (2, 3, 2) and layout.cameras[0].displacement is None

    linear = pixmoor.stitch(views, rendering=pixmoor.RenderOptions(linear=True))
    assert (linear.image.dtype, linear.metadata.encoding.transfer) == (numpy.float16, "linear")
    assert_allclose(
        numpy.median(linear.image.numpy()), ((numpy.median(plain) / 255 + 0.055) / 1.055) ** 2.4, 0.05
    )
    with pytest.raises(pixmoor.InputError, match="max_passes"):
        pixmoor.Stitcher(views, seams=pixmoor.SeamOptions(max_passes=-1))


def test_what_cannot_be_stitched_is_told(views, random):
    arrays = [pixmoor.read_image(view) for view in views]
    noise = random.integers(0, 255, (99, 99), "uint8")
    with pytest.warns(UserWarning, match="left out photo 3"):
        assert [photo.index for photo in pixmoor.stitch([*arrays, noise]).left_out] == [3]
    with pytest.raises(pixmoor.NoAnswerError):
        pixmoor.stitch([arrays[0], noise])
    with pytest.raises(TypeError, match="either files or arrays"):
        pixmoor.stitch([views[0], arrays[1]])
    with pytest.raises(pixmoor.InputError, match="at least two"):
        pixmoor.stitch([])


def test_progress_rises_and_may_cancel(views):
    told = []
    pixmoor.stitch(views, progress=lambda stage, done: told.append(done))
    assert len(told) > 5 and told == sorted(told) and told[-1] == 1
    with pytest.raises(KeyError, match="seams"):
        pixmoor.stitch(views, progress=lambda stage, done: {}[stage] if stage == "seams" else None)


def test_steps_and_projects(views, tmp_path):
    stitcher = pixmoor.Stitcher(views, projection="cylindrical")
    project = stitcher.align()
    project.save(tmp_path / "project.json")
    assert stitcher.write(project.layouts[0], tmp_path / "out.png").projection == "cylindrical"
    assert stitcher.write_pto(project.layouts[0], tmp_path / "out.pto") < 1
    stitcher.write_html(project, tmp_path / "out.html")
    assert "align" in [time.stage for time in stitcher.timings]

    loaded, paths = pixmoor.Project.load(tmp_path / "project.json").with_photos()
    again = pixmoor.Stitcher(paths, projection="cylindrical").render(loaded.layouts[0])
    assert_array_equal(again.image, pixmoor.read_image(tmp_path / "out.png"))


def test_frames_convert(device):
    red = numpy.full((4, 6, 3), (255, 1, 0), "uint8")
    packed = numpy.zeros((6, 6), "uint8")
    frame = pixmoor.Frame(pixmoor.VideoFormat(6, 4, "nv12", "bt709"), packed)
    pixmoor.from_rgb(red, frame)
    assert packed.tolist() == [[63] * 6] * 4 + [[102, 240] * 3] * 2
    assert_allclose(
        pixmoor.to_rgb(pixmoor.Frame(frame.format, [packed[:4], packed[4:].reshape(2, 3, 2)])), red, atol=1
    )
    with pytest.raises(pixmoor.InputError, match="has 30 bytes"):
        pixmoor.to_rgb(pixmoor.Frame(frame.format, packed[1:]))


def test_a_rig_is_of_square_unmirrored_pixels_and_holds_no_password(views):
    images = [pixmoor.read_image(view) for view in views[:2]]
    height, width = images[0].shape[:2]
    plain = [pixmoor.Frame(pixmoor.VideoFormat(width, height, "rgb"), image) for image in images]
    form = pixmoor.VideoFormat(2 * width, height, "rgb", pixel_aspect=0.5, mirrored=True)
    stored = [pixmoor.Frame(form, numpy.asarray(image)[:, ::-1].repeat(2, axis=1)) for image in images]
    rig = pixmoor.calibrate([stored], names=["rtsp://cam:554/password=secret", "b"])
    assert [(camera.name, camera.width) for camera in rig.cameras] == [
        ("rtsp://cam:554", width),
        ("b", width),
    ]
    pictures = []
    for frames in (plain, stored):
        stitcher = pixmoor.VideoStitcher(rig, [pixmoor.VideoInput(frame.format) for frame in frames])
        for camera, frame in enumerate(frames):
            stitcher.push(camera, frame)
        pictures.append(pixmoor.to_rgb(stitcher.pull()).numpy().astype(float))
    assert numpy.abs(pictures[0] - pictures[1]).mean() < 2


def test_live_video(views, tmp_path):
    images = [pixmoor.read_image(view) for view in views[:2]]
    form = pixmoor.VideoFormat(images[0].shape[1], images[0].shape[0], "rgb")
    pixmoor.calibrate([[pixmoor.Frame(form, image) for image in images]]).save(tmp_path / "rig.json")
    staged = []
    stitcher = pixmoor.VideoStitcher(
        pixmoor.Rig.load(tmp_path / "rig.json"),
        [pixmoor.VideoInput(form)] * 2,
        stage=lambda panorama: staged.append(pixmoor.to_rgb(panorama)),
    )
    shared = pixmoor.Device().stream

    def camera(index, pixels):
        for number in range(8):
            stitcher.push(index, pixmoor.Frame(form, pixels, number / 30), stream=shared)
        stitcher.end(index)

    for arguments in enumerate([images[0], pixmoor.copy(images[1])]):
        threading.Thread(target=camera, args=arguments, daemon=True).start()
    panoramas = [(panorama.time, pixmoor.to_rgb(panorama).numpy()) for panorama in stitcher]
    assert_allclose([time for time, _ in panoramas], numpy.arange(8) / 30)
    assert_array_equal(staged[-1], panoramas[-1][1])
    assert stitcher.format.width > 1.2 * form.width and stitcher.dropped == 0
    assert pixmoor.similarity(images[0], staged[-1]) > 0.3


def test_tiles_follow_a_grid_or_positions_and_keep_their_grey(random, tmp_path):
    slide = numpy.asarray(pixmoor.gaussian_blur(random.integers(0, 4000, (180, 240), "u2"), 1.0))
    lines = []
    for number, (x, y) in enumerate([(0, 0), (112, 0), (0, 84), (112, 84)]):
        tile = slide[y : y + 96, x : x + 128] if number < 3 else numpy.full((96, 128), 2000, "u2")
        pixmoor.write_image(tmp_path / f"{number}.tif", tile)
        lines.append(f"{number}.tif; ; ({x}, {y})")
    (tmp_path / "list.txt").write_text("\n".join(lines))
    for hint in ({"grid": (2, 2)}, {"positions": tmp_path / "list.txt"}):
        with pytest.warns(pixmoor.PixmoorWarning, match="3.tif"):
            panorama = pixmoor.stitch(tmp_path, **hint)
        assert (panorama.width, panorama.height, panorama.is_grey, panorama.planes) == (240, 180, True, [])


def test_warps_close_the_steps_that_are_listed_without_them(views):
    photos = [pixmoor.read_image(view) for view in views[:2]]
    layout = pixmoor.Stitcher(photos).align().layouts[0]
    photos[1] = numpy.roll(photos[1], 3, axis=0)
    broken = pixmoor.Stitcher(photos, parallax="off").render(layout).worst_steps
    assert broken[0].step_px == pytest.approx(3, abs=1)
    stitcher = pixmoor.Stitcher(photos)
    seams = stitcher.find_seams(layout)
    assert [warp.shape[2] for warp in seams.warps] == [2, 2]
    assert len(stitcher.render(layout.replace(seams=seams)).worst_steps) < len(broken) / 2


def test_a_framed_and_filled_view_and_masks(views):
    stitcher = pixmoor.Stitcher(views, yaw=10, fov=(60, 70), width=200, fill=True, alpha=True)
    layout = stitcher.align().layouts[0]
    panorama = stitcher.render(layout)
    assert (panorama.projection, panorama.height, panorama.layout.framing.yaw) == ("planar", 243, 10)
    assert (panorama.image.numpy()[..., 3] == 254).mean() == pytest.approx(panorama.filled_share, abs=0.02)
    stroke = pixmoor.PhotoMask("remove", [(100, 100), (200, 150)], 90)
    masked = layout.replace(cameras=[camera.replace(masks=[stroke]) for camera in layout.cameras])
    assert pickle.loads(pickle.dumps(masked)) == masked
    assert stitcher.render(masked).filled_share > panorama.filled_share
