"""`pixmoor video`, with FFmpeg's own programs making the inputs and judging the outputs."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest

from harness_test import PIXMOOR, CommandTest, pixmoor, released_samples, tag_rotation, tool
from rtsp_server_test import RtspCamera

RATE = 10
FRAMES = 12


def ffmpeg(*arguments):
    return tool("ffmpeg", "-nostdin", "-v", "error", "-y", *arguments)


def streams_of(path):
    text = tool("ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", path)
    return json.loads(text)["streams"]


def frames_in(path):
    return int(streams_of(path)[0]["nb_read_frames"])


def psnr(first, second):
    """Of the planes as they are stored, frame by frame."""
    graph = "[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]psnr=f=-"
    lines = ffmpeg("-i", first, "-i", second, "-lavfi", graph, "-f", "null", "-").splitlines()
    return min(float(line.split("psnr_avg:")[1].split()[0]) for line in lines)


def lumas_at(path, share):
    """In each frame, at that share of the width."""
    command = ["ffmpeg", "-v", "error", "-i", path, "-vf", f"crop=2:2:iw*{share}:ih/2", "-f", "rawvideo", "-"]
    return list(subprocess.run(command, capture_output=True, check=True).stdout[::6])


class VideoTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.clips = cls.film_two_views(RATE, FRAMES)
        cls.rig = cls.demo / "rig.json"
        pixmoor("video", "calibrate", *cls.clips, "-o", cls.rig).check_returncode()
        cls.reference = cls.demo / "reference.y4m"
        pixmoor("video", "stitch", "--rig", cls.rig, *cls.clips, "-o", cls.reference).check_returncode()

    def setUp(self):
        super().setUp()
        self.output = self.folder / "out.y4m"

    def command(self, *arguments):
        return ["video", "stitch", "--rig", self.rig, "-o", self.output, *arguments]

    def stitch(self, *arguments):
        return self.report_of(*self.command(*arguments))

    def convert(self, name, *options, camera=1):
        ffmpeg("-i", self.clips[camera], *options, self.folder / name)
        return self.folder / name

    def start(self, *arguments):
        command = [PIXMOOR, "--device", "cpu", "--quiet", "--report", self.folder / "report.json"]
        process = subprocess.Popen(
            [*command, *map(str, self.command(*arguments))],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        for clean_up in (process.stderr.close, process.wait, process.kill, watchdog.cancel):
            self.addCleanup(clean_up)
        return process

    def wait_for_line(self, process, text):
        line = next((line for line in process.stderr if text in line), None)
        self.assertIsNotNone(line, text)
        return line

    def wait_for_output(self, process):
        sizes = set()
        while len(sizes) < 4 and process.poll() is None:
            sizes |= {path.stat().st_size for path in self.folder.glob("*.partial*")}
            time.sleep(0.05)

    def pipe(self, name, data, stays_open=False):
        path = self.folder / name
        os.mkfifo(path)
        done = threading.Event()
        self.addCleanup(done.set)

        def write():
            with path.open("wb", buffering=0) as pipe:
                pipe.write(data)
                done.wait(None if stays_open else 0)

        threading.Thread(target=write, daemon=True).start()
        return path


class Files(VideoTest):
    def test_the_rig_and_the_report_have_the_documented_fields(self):
        rig = json.loads(self.rig.read_text())
        self.assertEqual(
            (rig["version"], [image["path"] for image in rig["images"]]), (2, list(map(str, self.clips)))
        )
        self.assertAlmostEqual(rig["images"][0]["focal_px"], 325, delta=3)
        self.assertEqual(len(rig["images"][1]["rotation"]), 9)
        report = self.stitch(*self.clips, "--deadline-ms", "0.001", "--full-sphere", "--width", 512)
        counts = [report[key] for key in ("frames", "dropped", "allocations_after_warmup", "deadline_misses")]
        self.assertEqual(counts, [FRAMES, 0, 0, FRAMES])
        latency = report["latency_ms"]
        self.assertTrue(report["fps"] > 0 and 0 < latency["p50"] <= latency["p99"] <= latency["max"])
        video = streams_of(self.output)[0]
        form = [video[key] for key in ("width", "height", "pix_fmt", "color_range", "r_frame_rate")]
        self.assertEqual(form, [512, 256, "yuv420p", "tv", f"{RATE}/1"])

    def test_a_released_rig_shows_the_same_view(self):
        released = released_samples()
        photos = sorted(released.glob("../data/panorama/arches/*.jpg"))
        clips = [self.folder / f"{photo.stem}.y4m" for photo in photos]
        for photo, clip in zip(photos, clips, strict=True):
            ffmpeg("-i", photo, "-vf", "crop=iw:476:0:0", "-pix_fmt", "yuv420p", clip)
        rig, frame = released / "rig-v1.json", self.folder / "frame.png"
        self.report_of("video", "stitch", "--rig", rig, *clips, "--width", 600, "-o", self.output)
        ffmpeg("-i", self.output, frame)
        self.assertGreater(self.report_of("compare", frame, rig.with_suffix(".jpg"))["psnr"], 30)

    def test_calibrates_by_itself_from_files_and_from_pipes(self):
        pipes = [self.pipe(clip.name, clip.read_bytes()) for clip in self.clips]
        for inputs in (self.clips, pipes):
            self.assertEqual(self.report_of("video", "stitch", *inputs, "-o", self.output)["frames"], FRAMES)
            self.assertGreater(psnr(self.output, self.reference), 40)

    def test_reads_standard_input_and_writes_standard_output(self):
        for clip, least in ((self.clips[1], 100), (self.convert("b.ts", "-c:v", "libx264", "-crf", 10), 40)):
            with clip.open("rb") as source, self.output.open("wb") as target:
                arguments = ["video", "stitch", "--rig", self.rig, self.clips[0], "-", "-o", "-"]
                offset = f"--offsets-ms=0,{-1000 * float(streams_of(clip)[0]['start_time'])}"
                pixmoor(*arguments, offset, stdin=source, stdout=target).check_returncode()
            self.assertGreater(psnr(self.output, self.reference), least)

    def test_colours_come_out_the_same_from_every_form(self):
        exact = "flags=accurate_rnd+full_chroma_int:in_color_matrix=bt601"
        forms = {
            "full.y4m": "-pix_fmt yuvj420p",
            "deep.y4m": "-pix_fmt yuv420p10le -strict -1",
            "444.y4m": "-pix_fmt yuv444p",
            "709.mp4": f"-vf scale={exact}:out_color_matrix=bt709 -colorspace bt709 -crf 1",
            "2020.mkv": f"-vf scale={exact}:out_color_matrix=bt2020 -colorspace bt2020nc "
            "-pix_fmt yuv420p10le -c:v ffv1",
            "yuyv.avi": "-pix_fmt yuyv422 -c:v rawvideo",
            "with:colon.mov": f"-vf scale={exact} -c:v png",
            "bgr.mkv": f"-vf scale={exact} -pix_fmt bgr0 -c:v ffv1",
            "jpeg.avi": "-c:v mjpeg -q:v 1 -qmin 1",
        }
        for name, options in forms.items():
            with self.subTest(name):
                inputs = [self.convert(f"{i}{name}", *options.split(), camera=i) for i in (0, 1)]
                self.assertEqual(self.stitch(*inputs)["frames"], FRAMES)
                self.assertGreater(psnr(self.output, self.reference), 42)

    def test_writes_each_container_with_one_cameras_audio(self):
        sound = self.convert("sound.mp4", "-f", "lavfi", "-i", "sine=d=1.2", "-crf", 10)
        for extension in ("mp4", "mov", "mkv", "ts", "avi", "webm"):
            with self.subTest(extension):
                self.output = self.folder / f"out.{extension}"
                self.stitch(self.clips[0], sound)
                video, *audio = streams_of(self.output)
                self.assertEqual(int(video["nb_read_frames"]), FRAMES)
                self.assertGreater(psnr(self.output, self.reference), 33)
                self.assertEqual(
                    [track["codec_name"] for track in audio], ["opus" if extension == "webm" else "aac"]
                )
                packet_seconds = 0.02 if extension == "webm" else 1024 / 44100
                self.assertAlmostEqual(int(audio[0]["nb_read_frames"]) * packet_seconds, 1.2, delta=0.06)
        self.output = self.folder / "silent.mp4"
        self.stitch(self.clips[0], sound, "--audio", 0)
        self.assertEqual(len(streams_of(self.output)), 1)

    def test_offset_and_uneven_times_pair_the_right_frames(self):
        numbered = "geq=lum=40+10*N:cb=128:cr=128"
        first = self.convert("a.y4m", "-vf", numbered, camera=0)
        uneven = f"{numbered},select='not(eq(n,5))',settb=1/1000,setpts='PTS+2000+20*sin(N*N)'"
        second = self.convert(
            "b.mkv", "-vf", uneven, "-c:v", "ffv1", "-vsync", "passthrough", "-enc_time_base", "1:1000"
        )
        report = self.stitch(first, second, "--offsets-ms", "0,-2000")
        self.assertEqual((report["frames"], report["dropped"]), (FRAMES, 0))
        expected = [40 + 10 * i for i in range(FRAMES)]
        for share, levels in ((0.1, expected), (0.9, [*expected[:5], 80, *expected[6:]])):
            for found, wanted in zip(lumas_at(self.output, share), levels, strict=True):
                self.assertAlmostEqual(found, wanted, delta=2)

    def test_cameras_may_differ_in_rate_and_length(self):
        slow = self.convert("slow.y4m", "-r", RATE / 2, "-frames:v", 3)
        result = pixmoor(*self.command(self.clips[0], slow))
        self.assertIn(f"camera 2 ({slow}) has ended after 6 frames", result.stderr)
        self.assertEqual([luma == 16 for luma in lumas_at(self.output, 0.9)], [False] * 6 + [True] * 6)

    def test_a_camera_that_ends_with_the_duration_has_not_ended_early(self):
        report = self.stitch(self.clips[0], self.convert("b.y4m", "-frames:v", 6), "--duration", 0.6)
        self.assertEqual((report["frames"], report["warnings"]), (6, []))

    def test_a_cards_decoder_moves_no_pixel_from_the_host(self):
        clips = [self.convert(f"{i}.mp4", "-vf", "loop=19:12", camera=i) for i in (0, 1)]
        report = self.folder / "report.json"
        if pixmoor(*self.command(*clips), "--software-decoding", device="cuda").returncode != 0:
            self.skipTest("no CUDA device")
        in_software = self.output.read_bytes()
        pixmoor(*self.command(*clips), "--report", report, device="cuda").check_returncode()
        report = json.loads(report.read_text())
        self.assertEqual([camera["decoder"] for camera in report["cameras"]], ["nvdec"] * 2)
        self.assertLess(report["transfers"]["to_device_bytes"], 400 * 300 * 2)
        self.assertEqual(self.output.read_bytes(), in_software)

    def test_sends_to_a_network_address(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(60)
            self.output = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
            process = self.start(*self.clips, "--realtime")
            with listener.accept()[0] as client, client.makefile("rb") as received:
                (self.folder / "received.ts").write_bytes(received.read())
        self.assertEqual(process.wait(), 0)
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual(frames_in(self.folder / "received.ts"), report["frames"])

    def test_frames_that_are_stored_sideways_come_out_upright(self):
        clips = []
        for camera, (transpose, tag) in enumerate((("clock", 90), ("cclock", 270))):
            stored = self.convert(
                f"stored{camera}.mp4", "-vf", f"transpose={transpose}", "-crf", 5, camera=camera
            )
            clips.append(tag_rotation(stored, tag))
            self.assertGreater(psnr(clips[-1], self.clips[camera]), 35)
        self.report_of("video", "stitch", *clips, "-o", self.output)
        self.assertGreater(psnr(self.output, self.reference), 33)

    def test_inputs_in_another_order_get_a_warning(self):
        result = pixmoor(*self.command(*reversed(self.clips)))
        self.assertIn(f"camera 1 ({self.clips[1]}) was camera 2", result.stderr)

    def test_tracks_and_stops_after_a_duration(self):
        self.assertEqual(self.stitch(*self.clips, "--track", "--duration", 0.5)["frames"], 5)
        self.assertGreater(psnr(self.output, self.reference), 30)


class Faults(VideoTest):
    def test_refusals_name_the_cause(self):
        small = self.convert("small.y4m", "-vf", "scale=200:150")
        blank = self.convert("blank.y4m", "-vf", "geq=lum=90:cb=128:cr=128")
        for name, data in {
            "empty.mp4": b"",
            "text.mp4": b"not a video\n",
            "sizeless.y4m": b"YUV4MPEG2 W0 H9\nFRAME\n",
            "huge.y4m": b"YUV4MPEG2 W900000 H900000\nFRAME\n",
            "odd.y4m": b"YUV4MPEG2 W8 H8 C411\nFRAME\n",
            "frameless.y4m": b"YUV4MPEG2 W400 H300\n",
        }.items():
            (self.folder / name).write_bytes(data)
            self.assert_fails(2, name, *self.command(self.clips[0], self.folder / name))
        self.assert_fails(
            2, "absent.mp4: cannot read", *self.command(self.clips[0], self.folder / "absent.mp4")
        )
        self.assert_fails(2, f"camera 2 ({small}) is 200x150", *self.command(self.clips[0], small))
        self.assert_fails(2, f"no place for camera 3 ({small})", *self.command(*self.clips, small))
        self.assert_fails(2, "--offsets-ms has 1", *self.command(*self.clips, "--offsets-ms", 5))
        self.assert_fails(2, "has no audio", *self.command(*self.clips, "--audio", 1))
        self.assert_fails(2, "also an input", *self.command(self.clips[0], self.output))
        self.assert_fails(
            2, "/dev/null: cannot open it as a video", *self.command(self.clips[0], "/dev/null")
        )
        self.assert_fails(2, "2 to 16", "video", "calibrate", small, "-o", self.output)
        self.assert_fails(
            3, f"camera 3 ({blank})", "video", "calibrate", *self.clips, blank, "-o", self.output
        )
        self.assert_fails(2, "out.gif", "video", "stitch", *self.clips, "-o", self.folder / "out.gif")

    def test_y4m_needs_no_ffmpeg_and_the_rest_says_what_to_install(self):
        with tempfile.TemporaryDirectory() as folder:
            command = [shutil.copy(PIXMOOR, folder), "--device", "cpu"]
            tool(*command, *self.command(*self.clips))
            self.output = self.folder / "out.mp4"
            result = subprocess.run([*command, *self.command(*self.clips)], capture_output=True, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"install libavformat-dev", result.stderr)

    def test_damage_costs_frames_and_not_the_run(self):
        for clip in (self.convert("b.y4m"), self.convert("b.mp4", "-g", 1)):
            data = bytearray(clip.read_bytes())
            marker = data.find(b"FRAME", len(data) // 2) if clip.suffix == ".y4m" else len(data) // 2
            data[marker : marker + 20000] = b"\xa5" * 20000
            clip.write_bytes(data)
            result = pixmoor(*self.command(self.clips[0], clip))
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, f"{clip.name}: .* damaged")
            self.assertEqual(frames_in(self.output), FRAMES)
            self.assertAlmostEqual(lumas_at(self.output, 0.9)[-1], lumas_at(self.reference, 0.9)[-1], delta=8)

    def test_a_stalled_pipe_is_named_and_the_rest_go_on(self):
        data = self.clips[1].read_bytes()
        pipe = self.pipe("stalls.y4m", data[: len(data) // 2], stays_open=True)
        result = pixmoor(*self.command(self.clips[0], pipe, "--stall-ms", 500), timeout=60)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(f"camera 2 ({pipe}) has stalled", result.stderr)
        self.assertEqual(frames_in(self.output), FRAMES)

    def test_a_full_disk_leaves_a_playable_file_and_the_earlier_one(self):
        noisy = self.convert("noisy.y4m", "-vf", "loop=9:12,noise=alls=30:allf=t")
        for extension in ("y4m", "mp4", "mkv"):
            self.output = self.folder / f"out.{extension}"
            self.stitch(noisy, noisy)
            earlier = self.output.read_bytes()
            limit = (len(earlier) // 2,) * 2
            result = pixmoor(
                *self.command(noisy, noisy),
                preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
            )
            partial = self.folder / f"out.partial.{extension}"
            self.assertEqual(result.returncode, 4)
            self.assertIn(str(partial), result.stderr)
            self.assertEqual(self.output.read_bytes(), earlier)
            self.assertAlmostEqual(frames_in(partial), 55, delta=10)
            ffmpeg("-xerror", "-i", partial, "-f", "null", "-")

    def test_a_network_camera_is_reconnected_and_ctrl_c_leaves_a_playable_file(self):
        cameras = []
        for number in (0, 1):
            options = ["-x264-params", "aud=1:repeat-headers=1:keyint=4:bframes=0"]
            cameras.append(
                RtspCamera(self.convert(f"{number}.h264", *options, camera=number).read_bytes(), RATE)
            )
            self.addCleanup(cameras[-1].close)
        self.output = self.folder / "live.mp4"
        process = self.start(*(f"rtsp://user:secret@{camera.address}" for camera in cameras))
        self.wait_for_output(process)
        cameras[1].is_up = False
        self.assertIn(f"camera 2 (rtsp://{cameras[1].host})", self.wait_for_line(process, "has stalled"))
        self.wait_for_output(process)
        cameras[1].is_up = True
        self.wait_for_line(process, "is back")
        self.wait_for_output(process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 0)
        report = (self.folder / "report.json").read_text()
        self.assertNotIn("secret", report)
        self.assertEqual([camera.plays for camera in cameras], [1, 2])
        self.assertEqual(frames_in(self.output), json.loads(report)["frames"])
        is_black = [luma < 20 for luma in lumas_at(self.output, 0.9)]
        self.assertEqual((any(is_black), is_black[-1]), (True, False))


if __name__ == "__main__":
    unittest.main()
