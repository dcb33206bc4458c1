"""VideoReader and VideoWriter, judged by the ffmpeg and ffprobe commands."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import pixmoor

pytestmark = [pytest.mark.usefixtures("quick_device"), pytest.mark.filterwarnings("error")]

WIDTH, HEIGHT = 256, 144
HDR_TAGS = {"hlg": "arib-std-b67", "pq": "smpte2084"}


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", *arguments], check=True, stdout=subprocess.PIPE).stdout


def probe(path, stream="v", show="streams"):
    command = ["ffprobe", "-v", "error", "-of", "json", f"-show_{show}", "-select_streams", stream, path]
    return json.loads(subprocess.check_output(command))[show]


def side_data(path):
    return {entry["side_data_type"]: entry for entry in probe(path)[0].get("side_data_list", [])}


def samples(path, pixels="yuv420p"):
    """Each frame's planes in one row."""
    raw = ffmpeg("-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", pixels, "-")
    return numpy.frombuffer(raw, "<u2" if "10" in pixels else "u1").reshape(-1, WIDTH * HEIGHT * 3 // 2)


def psnr(first, second, peak=255):
    assert first.shape == second.shape
    return 10 * numpy.log10(peak**2 / max(1e-9, numpy.mean((first.astype(float) - second) ** 2)))


def film(path, *options, seconds=0.4):
    picture = f"testsrc2=s={WIDTH}x{HEIGHT}:r=25:d={seconds},format=yuv420p"
    ffmpeg("-f", "lavfi", "-i", picture, *options, path)
    return path


def film_hdr(path, transfer):
    tags = f"setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={HDR_TAGS[transfer]}"
    return film(path, "-vf", f"format=yuv420p10le,gblur=sigma=2,{tags}", "-c:v", "libx264", "-crf", "8")


def transcode(source, target, **options):
    with (
        pixmoor.VideoReader(source) as reader,
        pixmoor.VideoWriter(target, reader.frame_rate, audio_from=reader, **options) as writer,
    ):
        for frame in reader:
            writer.write(frame)
    return target


def grey(level):
    return numpy.full((HEIGHT, WIDTH, 3), level, numpy.uint8)


def is_marked(path):
    return b"pixmoor-video" in path.read_bytes()[:4096]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clip") / "clip.mp4")


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    sound = "-f", "lavfi", "-i", "aevalsrc=if(between(t\\,6\\,6.2)\\,sin(5000*t)\\,0):d=8:s=48000"
    return film(tmp_path_factory.mktemp("clip") / "long.mp4", *sound, "-g", "25", seconds=8)


def test_frames_are_those_that_ffmpeg_decodes_and_stay_valid(clip, device):
    with pixmoor.VideoReader(clip) as reader:
        assert (reader.format.width, reader.format.height, reader.frame_rate) == (WIDTH, HEIGHT, 25)
        assert (reader.duration, reader.is_live, reader.has_audio) == (pytest.approx(0.4), False, False)
        frames = list(reader)
    assert [frame.time for frame in frames] == pytest.approx(numpy.arange(10) / 25)
    planar = pixmoor.allocate_frame(reader.format.replace(pixels="i420"))
    for frame, expected in zip(frames, samples(clip), strict=True):
        assert frame.planes[0].device == device
        pixmoor.convert_frame(frame, planar)
        assert (numpy.concatenate([plane.numpy().ravel() for plane in planar.planes]) == expected).all()


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "ts", "avi", "webm", "y4m"])
@pytest.mark.parametrize("bits", [8, 10])
def test_each_container_takes_both_depths(clip, tmp_path, extension, bits):
    output = transcode(clip, tmp_path / f"out.{extension}", quality=12, bit_depth=bits)
    assert probe(output)[0]["pix_fmt"] == ("yuv420p" if bits == 8 else "yuv420p10le")
    assert psnr(samples(output), samples(clip)) > 38
    assert is_marked(output)


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "ts", "webm"])
@pytest.mark.parametrize("transfer", HDR_TAGS)
def test_hdr_goes_through_in_ten_bits(tmp_path, extension, transfer, capfd):
    source = film_hdr(tmp_path / "hdr.mp4", transfer)
    assert pixmoor.VideoReader(source).format.encoding == pixmoor.ColourEncoding("bt2020", transfer)
    output = transcode(source, tmp_path / f"out.{extension}", quality=4)
    assert capfd.readouterr() == ("", "")
    [found] = probe(output)
    keys = "pix_fmt", "color_space", "color_primaries", "color_transfer", "color_range"
    assert [found[key] for key in keys] == ["yuv420p10le", "bt2020nc", "bt2020", HDR_TAGS[transfer], "tv"]
    assert found["profile"] == ("Profile 2" if extension == "webm" else "Main 10")
    assert extension not in ("mp4", "mov") or found["codec_tag_string"] == "hvc1"
    written = samples(output, "yuv420p10le")
    assert psnr(written, samples(source, "yuv420p10le"), 1023) > 45
    assert (written % 4 != 0).mean() > 0.4
    assert is_marked(output)


@pytest.mark.parametrize(("name", "bits"), [("out.mp4", 8), ("out.avi", 0)])
@pytest.mark.parametrize("transfer", HDR_TAGS)
def test_hdr_is_tone_mapped_where_it_cannot_be_kept(tmp_path, transfer, name, bits):
    # BT.2408's signals for an 18% grey card, which is 26 of reference white's 203 nits.
    card = numpy.full((HEIGHT, WIDTH, 3), round(0.38 * 65535), numpy.uint16)
    encoding = pixmoor.ColourEncoding("bt2020", transfer)
    with pixmoor.VideoWriter(tmp_path / name, 25, bit_depth=bits, rgb_encoding=encoding) as writer:
        writer.write(card)
    [found] = probe(tmp_path / name)
    assert (found["pix_fmt"], found["color_transfer"], found["color_primaries"]) == (
        "yuv420p",
        "bt709",
        "bt709",
    )
    assert samples(tmp_path / name)[0, 0] == pytest.approx(16 + 219 * (26 / 203) ** (1 / 2.4), abs=2)


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "webm"])
def test_a_sphere_is_tagged(clip, tmp_path, extension):
    whole = transcode(clip, tmp_path / f"whole.{extension}", sphere=pixmoor.SphereCoverage())
    assert side_data(whole)["Spherical Mapping"]["projection"] == "equirectangular"
    assert extension in ("mkv", "webm") or b"st3d" in whole.read_bytes()
    # The 144 lines are what is left of 288.
    band = transcode(clip, tmp_path / f"band.{extension}", sphere=pixmoor.SphereCoverage(0.125, 0.375))
    found = side_data(band)["Spherical Mapping"]
    bounds = [found[f"bound_{side}"] for side in ("top", "bottom", "left", "right")]
    assert bounds == pytest.approx([36, 108, 0, 0], abs=1)
    assert "Spherical Mapping" not in side_data(transcode(clip, tmp_path / f"flat.{extension}"))


def test_a_container_without_sphere_tags_warns_once(clip, tmp_path):
    for name in ("out.ts", "out.avi"):
        with pytest.warns(pixmoor.PixmoorWarning, match=name) as caught:
            transcode(clip, tmp_path / name, sphere=pixmoor.SphereCoverage())
        assert [warning.message.code for warning in caught] == ["no_sphere_tags"]
    transcode(clip, tmp_path / "out.y4m", sphere=pixmoor.SphereCoverage())
    os.mkfifo(pipe := tmp_path / "pipe.ts")
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(samples, pipe)
        transcode(clip, pipe, sphere=pixmoor.SphereCoverage())
    assert len(sent.result()) == 10


def test_everything_at_once_leaves_the_mark_in_reach(long_clip, tmp_path):
    for name in ("out.mp4", "out.mkv"):
        with pixmoor.VideoReader(long_clip) as reader:
            options = {"bit_depth": 10, "sphere": pixmoor.SphereCoverage(), "audio_from": reader}
            with pixmoor.VideoWriter(tmp_path / name, 25, **options) as writer:
                for _ in range(10):
                    writer.write(reader.read())
        assert is_marked(tmp_path / name)
        assert probe(tmp_path / name, "a")


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_turns_and_mirroring_are_tagged(tmp_path, turns, mirrored):
    picture = grey(0)
    picture[:48, :64] = 255
    frame = pixmoor.Frame(pixmoor.VideoFormat(WIDTH, HEIGHT, "rgb", mirrored=mirrored), picture)
    with pixmoor.VideoWriter(path := tmp_path / "out.mp4", 25, quarter_turns=turns) as writer:
        writer.write(frame)
    reader = pixmoor.VideoReader(path)
    assert (reader.quarter_turns, reader.format.mirrored) == (turns, mirrored)
    expected = numpy.rot90(picture[:, :: -1 if mirrored else 1, 0], -turns)
    shown = numpy.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-"), "u1")
    assert psnr(shown.reshape(expected.shape), expected) > 35


@pytest.mark.parametrize("name", ["out.ts", "out.y4m"])
def test_a_turn_that_cannot_be_tagged_warns(clip, tmp_path, name):
    with pytest.warns(pixmoor.PixmoorWarning) as caught:
        transcode(clip, tmp_path / name, quarter_turns=1)
    assert [warning.message.code for warning in caught] == ["no_orientation_tags"]


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.y4m"])
def test_pixels_keep_their_shape(tmp_path, name):
    source = film(tmp_path / "wide.mp4", "-vf", "setsar=4/3")
    assert probe(transcode(source, tmp_path / name))[0]["sample_aspect_ratio"] == "4:3"


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_seeking_gives_the_frame_of_that_time(long_clip, tmp_path, extension):
    ffmpeg("-i", long_clip, "-c", "copy", path := tmp_path / f"copy.{extension}")
    lumas = samples(long_clip)[:, : WIDTH * HEIGHT]
    with pixmoor.VideoReader(path) as reader:
        for number in (160, 161, 30, 199, 0, 101):
            reader.seek(number / 25)
            frame = reader.read()
            assert frame.time == pytest.approx(number / 25, abs=0.002)
            assert (frame.planes[0].numpy().ravel() == lumas[number]).all()


@pytest.mark.parametrize("extension", ["mp4", "ts"])
def test_audio_stays_with_its_frames_after_a_seek(long_clip, tmp_path, extension):
    ffmpeg("-i", long_clip, "-c", "copy", source := tmp_path / f"copy.{extension}")
    with (
        pixmoor.VideoReader(source) as reader,
        pixmoor.VideoWriter(output := tmp_path / "out.mkv", 25, audio_from=reader) as writer,
    ):
        reader.seek(5)
        for frame in reader:
            writer.write(pixmoor.to_rgb(frame), time=frame.time)
    [audio] = probe(output, "a")
    sound = numpy.frombuffer(ffmpeg("-i", output, "-f", "f32le", "-"), "<f4")
    beep = float(audio["start_time"]) + numpy.argmax(sound > 0.5) / 48000
    assert (audio["codec_name"], beep) == ("aac", pytest.approx(1, abs=0.01))
    assert (len(samples(output)), len(sound) / 48000) == (75, pytest.approx(3, abs=0.1))


def test_times_are_kept_or_else_spaced_evenly(tmp_path):
    with pixmoor.VideoWriter(path := tmp_path / "out.mkv", 10) as writer:
        for moment in (7, None, 7.5, 3, None):
            writer.write(grey(90), time=moment)
    times = [float(packet["pts_time"]) for packet in probe(path, show="packets")]
    assert times == pytest.approx([0, 0.1, 0.5, 0.6, 0.7])


def test_an_array_may_be_changed_once_it_is_written(tmp_path, device):
    picture = grey(0)
    with pixmoor.VideoWriter(path := tmp_path / "out.y4m", 25) as writer:
        for level in range(0, 256, 51):
            picture[:] = level
            writer.write(picture)
    assert list(samples(path)[:, 0]) == [round(16 + 219 * step / 5) for step in range(6)]


def test_panoramas_go_straight_into_a_writer(views, tmp_path):
    pictures = [pixmoor.read_image(view) for view in views[:2]]
    frames = [pixmoor.Frame(pixmoor.VideoFormat(*each.shape[1::-1], "rgb"), each) for each in pictures]
    inputs = [pixmoor.VideoInput(frame.format) for frame in frames]
    stitcher = pixmoor.VideoStitcher(pixmoor.calibrate([frames]), inputs)
    with pixmoor.VideoWriter(path := tmp_path / "out.mp4", 30, quality=8) as writer:
        for number in range(8):
            for camera, frame in enumerate(frames):
                stitcher.push(camera, pixmoor.Frame(frame.format, frame.planes, number / 30))
            writer.write(panorama := stitcher.pull())
    raw = numpy.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "nv12", "-"), "u1").reshape(8, -1)
    assert psnr(raw[-1], numpy.concatenate([plane.numpy().ravel() for plane in panorama.planes])) > 42


@pytest.mark.parametrize("extension", ["mp4", "mkv", "avi"])
def test_an_exception_keeps_every_frame_and_the_earlier_file(clip, tmp_path, extension):
    earlier = transcode(clip, tmp_path / f"out.{extension}").read_bytes()
    with pytest.raises(KeyboardInterrupt), pixmoor.VideoWriter(tmp_path / f"out.{extension}", 25) as writer:
        for level in range(7):
            writer.write(grey(level))
        raise KeyboardInterrupt
    assert (tmp_path / f"out.{extension}").read_bytes() == earlier
    assert len(samples(tmp_path / f"out.partial.{extension}")) == 7


def test_a_full_disk_keeps_what_can_be_played(tmp_path, run_python):
    script = f"""
import resource, sys, numpy, pixmoor
writer = pixmoor.VideoWriter(sys.argv[1], 25, device="cpu")
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try:
    with writer:
        for _ in range(10):
            writer.write(numpy.zeros(({HEIGHT}, {WIDTH}, 3), "u1"))
except pixmoor.ResourceError as error:
    print(error)
"""
    assert "out.y4m, and can be played" in run_python(script, tmp_path / "out.y4m")
    assert len(samples(tmp_path / "out.y4m")) == 3


def test_errors_name_the_file_and_the_cause(clip, tmp_path):
    (junk := tmp_path / "junk.mp4").write_text("no video")
    with pytest.raises(pixmoor.InputError, match=r"junk\.mp4: cannot open it as a video"):
        pixmoor.VideoReader(junk)
    with pytest.raises(pixmoor.InputError, match=r"clip\.mp4: .*pixmoor did not write"):
        pixmoor.VideoWriter(clip, 25)
    with pytest.raises(pixmoor.InputError, match=r"odd\.mp4: encoders need even sides.*255x144; resize"):
        pixmoor.VideoWriter(tmp_path / "odd.mp4", 25).write(grey(0)[:, 1:])
    assert list(tmp_path.iterdir()) == [junk]


def test_demuxer_options_reach_ffmpeg(tmp_path):
    (path := tmp_path / "raw.yuv").write_bytes(bytes(2 * 16 * 8 * 3 // 2))
    reader = pixmoor.VideoReader(path, demuxer_options={"video_size": "16x8", "framerate": 10})
    assert (reader.format.width, reader.frame_rate, len(list(reader))) == (16, 10, 2)


def test_no_error_shows_a_password():
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        place = f"me:secret@127.0.0.1:{refusing.getsockname()[1]}/secret.mp4"
        for address in (f"rtsp://{place}", f"RTSP://{place}", f"rtsp:/{place}"):
            with pytest.raises(pixmoor.Error) as reading:
                pixmoor.VideoReader(address)
            with pytest.raises(pixmoor.Error) as writing, pixmoor.VideoWriter(address, 25) as writer:
                writer.write(grey(0))
            assert "secret" not in f"{reading.value} {writing.value}"


def test_a_stream_is_sent(clip, tmp_path):
    def receive():
        with server.accept()[0] as connection, connection.makefile("rb") as stream:
            return stream.read()

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(30)
        received = pool.submit(receive)
        transcode(clip, f"tcp://127.0.0.1:{server.getsockname()[1]}", quality=12)
        (path := tmp_path / "received.ts").write_bytes(received.result())
    assert psnr(samples(path), samples(clip)) > 38


def test_a_stream_is_read_until_another_thread_stops_it(long_clip):
    data = ffmpeg("-i", long_clip, "-an", "-t", "2", "-bf", "0", "-crf", "12", "-f", "mpegts", "-")
    done = threading.Event()

    def serve():
        with server.accept()[0] as connection:
            connection.sendall(data)
            done.wait(30)

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(30)
        pool.submit(serve)
        try:
            reader = pixmoor.VideoReader(f"tcp://127.0.0.1:{server.getsockname()[1]}")
            assert reader.is_live
            with pytest.raises(pixmoor.InputError, match="only a file"):
                reader.seek(0)
            first = reader.read()
            assert first.time == pytest.approx(time.monotonic(), abs=5)
            threading.Timer(1, reader.stop).start()
            assert 30 <= len(list(reader)) < 50
        finally:
            done.set()
    assert psnr(first.planes[0].numpy().ravel(), samples(long_clip)[0, : WIDTH * HEIGHT]) > 38


def test_ctrl_c_ends_a_read_that_waits(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(path, "r+b", buffering=0) as pipe:
        pipe.write(b"YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\nabcd")
        reader = pixmoor.VideoReader(path)
        assert reader.read().planes[0].numpy().tobytes() == b"abcd"
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            reader.read()
        assert reader.read() is None
