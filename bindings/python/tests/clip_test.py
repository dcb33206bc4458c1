import pytest

import pixmoor

pytestmark = pytest.mark.usefixtures("quick_device")


def film(path, picture, lefts):
    frames = (b"FRAME\n" + picture[:300, left : left + 320].tobytes() for left in lefts)
    path.write_bytes(b"YUV4MPEG2 W320 H300 F30:1 Cmono\n" + b"".join(frames))
    return path


def test_a_panning_video_is_stitched(views, tmp_path):
    view = pixmoor.resize(pixmoor.read_image(views[0]), (640, 480))
    grey = view.numpy()[-300:, :, 1]
    clip = film(tmp_path / "pan.y4m", grey, range(0, 301, 20))
    panorama = pixmoor.stitch(clip, model="flat")
    assert panorama.width == pytest.approx(620, abs=25)
    assert all(camera.name.startswith(f"{clip} (frame ") for camera in panorama.cameras)

    with pytest.raises(pixmoor.NoAnswerError, match="the camera does not move"):
        pixmoor.Stitcher(film(clip, grey, [0, 1, 0]))
