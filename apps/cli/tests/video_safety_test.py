"""`pixmoor video` with the addresses, files and cameras that an unlucky user has."""

import array
import json
import os
import signal
import socket
import subprocess
import unittest
from itertools import pairwise
from pathlib import Path
from unittest import mock

from harness_test import pixmoor, tool
from rtsp_server_test import RtspCamera
from video_test import FRAMES, RATE, VideoTest, ffmpeg, frames_in, lumas_at, psnr, streams_of

SECRET = "Tr0mb0ne"
NUMBERED = "geq=lum=40+5*mod(N\\,32):cb=128:cr=128"

# Moving seams depend on earlier frames, so runs that are compared for how they decode have fixed ones.
FIXED = "--seams=fixed"


def codes_in(report):
    return [warning["code"] for warning in report["warnings"]]


def raw_output(*arguments):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-xerror", *map(str, arguments), "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def tone_in(path):
    """When the sound starts and ends, and its pitch."""
    options = ["-af", "aresample=8000:async=1:first_pts=0", "-ac", 1, "-f", "s16le"]
    samples = array.array("h", raw_output("-i", path, *options))
    loud = [i for i, sample in enumerate(samples) if abs(sample) > 600]
    rises = sum(a < 0 <= b for a, b in pairwise(samples[loud[0] : loud[-1]]))
    return loud[0] / 8000, loud[-1] / 8000, rises * 8000 / (loud[-1] - loud[0])


class LiveTest(VideoTest):
    def network_cameras(self):
        cameras = []
        for number in (0, 1):
            options = ["-x264-params", "aud=1:repeat-headers=1:keyint=4:bframes=0"]
            stream = self.convert(f"{number}.h264", *options, camera=number).read_bytes()
            cameras.append(RtspCamera(stream, RATE))
            self.addCleanup(cameras[-1].close)
        return cameras


class Secrets(LiveTest):
    def test_no_error_shows_more_than_the_scheme_host_and_port(self):
        closed = socket.socket()
        self.addCleanup(closed.close)
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        for address in (
            f"rtsp://{host}/user=admin&password={SECRET}&channel=1",
            f"rtsp://{host}/user=admin_password={SECRET}_channel=1",
            f"http://{host}/video?user=me@home&key={SECRET},{SECRET}",
            f"rtmp://{host}/live/{SECRET} {SECRET}",
            f"RTSP://admin:{SECRET}@{host}/",
        ):
            for arguments in (
                self.command(self.clips[0], address),
                self.command(*self.clips, "--offsets-ms", address),
                self.command(*self.clips, f"--crf={address}"),
                self.command(*self.clips, f"--unknown={address}", f"--password={SECRET}"),
                self.command(*self.clips, "--input-option", SECRET),
                ["video", "stitch", *self.clips, "-o", address],
                ["video", "stitch", *self.clips, "-o", self.output, "--rig", address],
                ["video", "calibrate", *self.clips, "-o", address],
                ["video", address],
            ):
                with self.subTest(arguments):
                    result = pixmoor(*arguments, cwd=self.folder)
                    self.assertNotEqual(result.returncode, 0)
                    self.assertNotIn(SECRET, result.stdout + result.stderr)
            self.assert_fails(
                2, f"camera 2 ({address.split(':')[0]}://{host}):", *self.command(self.clips[0], address)
            )

    def test_rigs_reports_and_traces_hold_no_path(self):
        cameras = self.network_cameras()
        addresses = [f"rtsp://{camera.address}/password={SECRET}" for camera in cameras]
        rig, report, trace = (self.folder / name for name in ("rig.json", "report.json", "trace.json"))
        for command in (
            ["calibrate", "--moments", 1, "-o", rig],
            ["stitch", "--rig", rig, "--duration", 0.3, "-o", self.output],
        ):
            result = pixmoor("video", *command, *addresses, "--report", report, "--trace", trace, timeout=120)
            self.assertEqual(result.returncode, 0, result.stderr)
            for text in (
                result.stdout,
                result.stderr,
                rig.read_text(),
                report.read_text(),
                trace.read_text(),
            ):
                self.assertNotIn(SECRET, text)
        names = [image["path"] for image in json.loads(rig.read_text())["images"]]
        self.assertEqual(names, [f"rtsp://{camera.host}" for camera in cameras])


class Containers(VideoTest):
    def with_tone(self, name, *options):
        return self.convert(
            name, "-f", "lavfi", "-i", "sine=f=500:r=48000:d=1.2", "-c:v", "libx264", *options
        )

    def test_audio_is_copied_where_it_can_be_and_else_converted(self):
        for name, options, results in (
            ("a.ts", "-c:a aac", dict.fromkeys(("mp4", "mov", "mkv", "ts", "avi"), "aac") | {"webm": "opus"}),
            ("b.mov", "-c:a pcm_s16le -ac 2", {"ts": "aac", "mp4": "aac", "mkv": "pcm_s16le"}),
            ("c.mkv", "-c:a pcm_mulaw -ar 8000", {"ts": "aac", "mov": "pcm_mulaw", "mkv": "pcm_mulaw"}),
            ("d.mkv", "-c:a flac -ac 6", {"mov": "aac", "webm": "opus"}),
            ("e.ts", "-c:a ac3", {"mp4": "ac3", "ts": "ac3"}),
        ):
            clip = self.with_tone(name, *options.split())
            for extension, codec in results.items():
                with self.subTest(f"{name} to {extension}"):
                    self.output = self.folder / f"out.{extension}"
                    report = self.stitch(self.clips[0], clip)
                    self.assertEqual(streams_of(self.output)[1]["codec_name"], codec)
                    self.assertEqual(codes_in(report), [] if codec in options else ["audio_converted"])
                    self.assertEqual(frames_in(self.output), FRAMES)
                    for found, wanted, delta in zip(
                        tone_in(self.output), (0, 1.2, 500), (0.05, 0.06, 10), strict=True
                    ):
                        self.assertAlmostEqual(found, wanted, delta=delta)

    def test_an_audio_track_with_no_packet_is_passed_over(self):
        empty = self.with_tone("empty.mkv", "-c:a", "aac", "-bsf:a", "noise=drop=1")
        self.assertEqual(len(streams_of(empty)), 2)
        self.output = self.folder / "out.mp4"
        for clip, codes in ((empty, []), (self.pipe("pipe", empty.read_bytes()), ["no_audio"])):
            self.assertEqual(codes_in(self.stitch(self.clips[0], clip)), codes)
            self.assertEqual([stream["nb_read_frames"] for stream in streams_of(self.output)], [str(FRAMES)])
        self.stitch(empty, self.with_tone("tone.mp4"))
        self.assertAlmostEqual(tone_in(self.output)[2], 500, delta=10)

    def test_audio_that_starts_late_keeps_its_place(self):
        clip = self.with_tone("late.mkv", "-vf", "loop=3:12", "-af", "asetpts=PTS+3/TB", "-c:a", "flac")
        self.output = self.folder / "out.mp4"
        self.stitch(self.clips[0], clip)
        self.assertAlmostEqual(tone_in(self.output)[0], 3, delta=0.05)
        for duration, kinds in ((1, 1), (2.5, 2)):
            self.stitch(self.clips[0], clip, "--duration", duration)
            self.assertEqual((len(streams_of(self.output)), frames_in(self.output)), (kinds, duration * RATE))

    def test_every_file_has_the_mark_and_a_copy_of_its_streams_has_not(self):
        clip = self.with_tone("tone.mp4")
        for extension in ("mp4", "m4v", "mov", "mkv", "webm", "ts", "avi", "y4m"):
            with self.subTest(extension):
                self.output = self.folder / f"out.{extension}"
                self.stitch(self.clips[0], clip)
                self.assertIn(b"pixmoor-video", self.output.read_bytes()[:4096])
                copy = self.folder / f"copy.{extension}"
                ffmpeg("-i", self.output, *([] if extension == "y4m" else ["-c", "copy"]), copy)
                self.assertNotIn(b"pixmoor-video", copy.read_bytes())


class Pictures(VideoTest):
    def test_pixels_that_are_not_square_give_the_same_panorama(self):
        for name, width in (("wide.mp4", 250), ("narrow.y4m", 600), ("wide.ts", 300)):
            with self.subTest(name):
                options = ["-vf", f"scale={width}:300,setdar=4/3", "-crf", 5]
                clips = [self.convert(f"{i}{name}", *options, camera=i) for i in (0, 1)]
                self.assertEqual(codes_in(self.stitch(*clips)), [])
                self.assertGreater(psnr(self.output, self.reference), 33)
                report = self.report_of(
                    "video", "calibrate", clips[0], self.clips[1], "-o", self.folder / "rig.json"
                )
                for image in report["images"]:
                    self.assertEqual((image["width"], image["height"]), (400, 300))
                    self.assertAlmostEqual(image["focal_px"], 325, delta=4)

    def test_a_rig_that_took_such_pixels_for_square_still_works_with_a_warning(self):
        report = self.stitch(self.clips[0], self.convert("b.y4m", "-vf", "setsar=16/11"))
        self.assertEqual(codes_in(report), ["rig_aspect"])
        self.assertEqual(self.output.read_bytes(), self.reference.read_bytes())

    def mirrored(self, camera, storing, matrix):
        path = self.convert(f"{camera}.mp4", "-vf", storing, "-crf", 5, camera=camera)
        data = bytearray(path.read_bytes())
        start = data.rindex(b"tkhd") + 44
        for place, value in zip((0, 4, 12, 16), matrix, strict=True):
            data[start + place : start + place + 4] = (value << 16).to_bytes(4, "big", signed=True)
        path.write_bytes(data)
        return path

    def test_a_display_matrix_that_mirrors_is_followed(self):
        for storing, matrix in (
            ("hflip", (-1, 0, 0, 1)),
            ("vflip", (1, 0, 0, -1)),
            ("transpose=cclock_flip", (0, 1, 1, 0)),
            ("transpose=clock_flip", (0, -1, -1, 0)),
        ):
            with self.subTest(storing):
                clips = [self.mirrored(camera, storing, matrix) for camera in (0, 1)]
                self.assertGreater(psnr(clips[0], self.clips[0]), 35)
                self.report_of("video", "stitch", *clips, "-o", self.output)
                self.assertGreater(psnr(self.output, self.reference), 31)

    def test_a_picture_that_changes_shape_is_not_stretched(self):
        first = self.convert("first.h264", "-frames:v", 6, "-crf", 5).read_bytes()
        for change, padding in (
            ("crop=300:300", "crop=300:300,pad=400:300:50"),
            ("pad=400:400:0:50", "null"),
        ):
            with self.subTest(change):
                clip = self.folder / "both.h264"
                clip.write_bytes(
                    first + self.convert("second.h264", "-frames:v", 6, "-vf", change, "-crf", 5).read_bytes()
                )
                self.assertEqual(codes_in(self.stitch(self.clips[0], clip, FIXED)), ["aspect_changed"])
                found = self.output.rename(self.folder / "found.y4m")
                clip.write_bytes(
                    first
                    + self.convert("second.h264", "-frames:v", 6, "-vf", padding, "-crf", 5).read_bytes()
                )
                self.stitch(self.clips[0], clip, FIXED)
                self.assertGreater(psnr(found, self.output), 42)

    def test_interlaced_frames_show_their_first_field(self):
        flicker = "geq=lum='if(mod(N,2),200,60+5*N)':cb=128:cr=128"
        for name, order, options in (
            ("a.y4m", "top", ""),
            ("b.ts", "bottom", "-c:v libx264 -flags +ildct+ilme -crf 5"),
        ):
            with self.subTest(name):
                graph = f"loop=1:12,settb=1/20,setpts=N,fps=20,{flicker},tinterlace=interleave_{order}"
                clips = [self.convert(f"{i}{name}", "-vf", graph, *options.split(), camera=i) for i in (0, 1)]
                report = self.stitch(*clips)
                self.assertEqual(codes_in(report), ["interlaced"] * 2)
                self.assertAlmostEqual(lumas_at(self.output, 0.9)[0], 60, delta=3)
                self.assertEqual(streams_of(self.output)[0]["r_frame_rate"], f"{RATE}/1")

    def test_a_still_picture_loses_no_detail_to_deinterlacing(self):
        last = []
        for clip in (self.clips[1], self.convert("b.y4m", "-vf", "setfield=tff")):
            self.stitch(self.clips[0], clip, FIXED)
            last.append(raw_output("-ss", 1.1, "-i", self.output, "-f", "rawvideo"))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(*last, strict=True)), 1)


class Times(VideoTest):
    def numbered(self, name, count, rate, *options, times="PTS"):
        """Each frame's grey tells its number. `times` is in milliseconds."""
        graph = (
            f"color=s=16x12:r={rate},{NUMBERED},scale=400:300:flags=neighbor,settb=1/1000,setpts='{times}'"
        )
        timing = ["-vsync", "passthrough", "-enc_time_base", "1:1000"] if times != "PTS" else ["-r", rate]
        encoding = ["-frames:v", count, "-c:v", "libx264", "-preset", "superfast", "-crf", 10]
        ffmpeg("-f", "lavfi", "-i", graph, *encoding, *timing, *options, self.folder / name)
        return self.folder / name

    def assert_paired(self, count, *arguments):
        report = self.stitch(*arguments, "--width", 64)
        self.assertEqual((report["frames"], report["dropped"]), (count, 0))
        for share in (0.1, 0.9):
            numbers = [round((luma - 40) / 5) for luma in lumas_at(self.output, share)]
            self.assertEqual(numbers, [i % 32 for i in range(count)])
        return report

    def test_a_transport_stream_starts_with_other_files(self):
        plain, transport = self.numbered("a.mp4", 20, 10), self.numbered("b.ts", 20, 10)
        self.assertEqual(codes_in(self.assert_paired(20, plain, transport)), [])
        report = self.stitch(plain, transport, "--offsets-ms", "0,100")
        self.assertIn("clocks_differ", codes_in(report))

    def test_two_transport_streams_still_share_a_clock(self):
        later = self.numbered("b.ts", 10, 10, "-output_ts_offset", 0.5, "-bf", 0)
        self.assertEqual(self.stitch(self.numbered("a.ts", 10, 10, "-bf", 0), later)["frames"], 15)

    def test_a_wild_timestamp_moves_no_frame(self):
        plain = self.numbered("a.mp4", 40, 25)
        ticks = {"b.mkv": 1000, "b.ts": 90000, "b.mp4": 12800}
        for name, number, seconds, reordered in (
            ("b.mkv", 10, 0.6, 0), ("b.mkv", 10, 1000, 3), ("b.ts", 11, 5, 3), ("b.ts", 20, 3600, 0),
            ("b.mp4", 13, 0.8, 3), ("b.mkv", 39, 500, 0), ("b.ts", 0, 7, 0), ("b.ts", 1, 7, 0),
        ):  # fmt: skip
            with self.subTest(f"{name}: frame {number} by {seconds} s"):
                wild = f"setts=pts=PTS+eq(N\\,{number})*{seconds * ticks[name]}:dts=DTS"
                clip = self.numbered(name, 40, 25, "-bf", reordered, "-bsf:v", wild)
                self.assertEqual(codes_in(self.assert_paired(40, plain, clip)), ["bad_timestamps"])

    def test_frames_that_a_muxer_has_crushed_are_spread_again(self):
        clip = self.numbered("b.mkv", 40, 25, "-bf", 0, times="if(between(N,10,25),1000,PTS)")
        self.assert_paired(40, self.numbered("a.mp4", 40, 25), clip)

    def test_jitter_adds_no_frame(self):
        for rate, extension, reordered in ((30, "mkv", 3), (30, "mp4", 3), (50, "ts", 0)):
            with self.subTest(f"{rate} {extension}"):
                most = 12 if rate == 30 else 9
                clips = [
                    self.numbered(
                        f"{i}.{extension}",
                        180,
                        rate,
                        "-bf",
                        reordered,
                        times=f"PTS+{most}*(1+sin({i + 1}*N*N))",
                    )
                    for i in (0, 1)
                ]
                self.assert_paired(180, *clips)
                self.assertEqual(streams_of(self.output)[0]["r_frame_rate"], f"{rate}/1")


class DeadCameras(LiveTest):
    def devices(self, *frame_counts):
        driver = self.folder / "v4l2.so"
        tool("cc", "-shared", "-fPIC", "-o", driver, Path(__file__).with_name("v4l2_mock_test.c"), "-ldl")
        preloaded = mock.patch.dict(
            os.environ, LD_PRELOAD=str(driver), ASAN_OPTIONS="verify_asan_link_order=0"
        )
        preloaded.start()
        self.addCleanup(preloaded.stop)
        paths = [self.folder / f"{count}.camera{i}" for i, count in enumerate(frame_counts)]
        for path in paths:
            path.symlink_to("/dev/zero")
        return paths

    def finish(self, process):
        self.assertEqual(process.wait(), 0)
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual(frames_in(self.output), report["frames"])
        return report

    def test_a_stalled_device_does_not_outlast_the_duration(self):
        report = self.finish(self.start(*self.devices(10000, 15), "--duration", 4))
        self.assertEqual([camera["stalls"] > 0 for camera in report["cameras"]][1:], [True])

    def test_stalled_devices_do_not_outlast_sigterm(self):
        process = self.start(*self.devices(30, 30))
        self.wait_for_line(process, "has stalled")
        process.send_signal(signal.SIGTERM)
        self.assertGreater(self.finish(process)["frames"], 0)

    def test_the_duration_ends_when_every_device_is_dead(self):
        report = self.finish(self.start(*self.devices(25, 25), "--duration", 3, "--stall-ms", 0))
        self.assertEqual(codes_in(report), ["cut_short"])

    def test_the_duration_ends_when_every_connection_is_lost(self):
        cameras = self.network_cameras()
        process = self.start(*(f"rtsp://{camera.address}" for camera in cameras), "--duration", 5)
        self.wait_for_output(process)
        for camera in cameras:
            camera.is_up = False
        self.assertLessEqual(
            {"connection_lost", "camera_stalled", "cut_short"}, set(codes_in(self.finish(process)))
        )

    def test_the_duration_ends_a_calibration_that_has_lost_a_camera(self):
        arguments = ["video", "stitch", *self.devices(10000, 2), "-o", self.output, "--duration", 1]
        self.assertEqual(pixmoor(*arguments, timeout=120).returncode, 3)


if __name__ == "__main__":
    unittest.main()
