"""How `pixmoor video` brings its inputs onto one clock, and which frames it calibrates from."""

import itertools
import json
import time
import unittest

from rtsp_server_test import ClockedCamera, RtspCamera
from video_test import RATE, VideoTest, lumas_at, psnr, streams_of

CROWD = "anoisesrc=r=48000:c=pink:seed={}:d=200"


def codes_in(report):
    return [warning["code"] for warning in report["warnings"]]


class SyncTest(VideoTest):
    def film(self, name, start, seconds, *options, sound=None, camera=0, picture=None):
        """Records from `start` seconds into an event. By default the picture's level tells the time."""
        picture = picture or "scale=8:6,geq=lum='40+4*mod(N,40)':cb=128:cr=128,scale=400:300"
        cut = f"trim={start}:{start + seconds}"
        graph = f"[0]trim=end_frame=1,loop=-1:1,setpts=N,{picture},{cut},setpts=PTS-STARTPTS"
        if sound:
            graph += f";{sound},a{cut},asetpts=PTS-STARTPTS"
        encoding = ["-r", RATE, "-c:v", "libx264", "-preset", "ultrafast", "-crf", 12, "-g", 10]
        return self.convert(name, "-filter_complex", graph, *encoding, *options, camera=camera)

    def assert_paired(self, first_frame, count):
        expected = [40 + 4 * (frame % 40) for frame in range(first_frame, first_frame + count)]
        for share in (0.1, 0.9):
            for found, wanted in zip(lumas_at(self.output, share), expected, strict=True):
                self.assertAlmostEqual(found, wanted, delta=1)


class Files(SyncTest):
    def test_sound_pairs_the_frames_and_trims_the_files(self):
        first = self.film("a.mp4", 1.3, 5, sound=CROWD.format(1))
        room = f"{CROWD.format(1)},aecho=1:0.5:40|170:0.6|0.4[a];{CROWD.format(2)}[b];[a][b]amix,volume=0.05"
        for name in ("b.mkv", "b.ts", "b.mov"):
            with self.subTest(name):
                second = self.film(name, 0, 5, "-ar", 32000, "-ac", 2, sound=room)
                report = self.stitch(first, second)
                self.assertEqual((report["synced_by"], codes_in(report)), (["audio"], []))
                self.assert_paired(13, 37)
        self.assertAlmostEqual(report["offsets_ms"][1], -1300, delta=2)
        self.assertEqual(self.stitch(first, second, "--sync", "none")["frames"], 50)
        given = self.stitch(first, second, "--sync", "audio", "--offsets-ms", "0,200")
        self.assertEqual((given["offsets_ms"], given["synced_by"]), ([0, 200], ["offsets"]))

    def test_a_long_offset_and_start_skip_ahead_with_the_audio(self):
        inputs = [self.film("a.mp4", 0, 30, sound=CROWD.format(1))]
        inputs.append(self.film("b.mkv", 21.5, 12, sound=CROWD.format(1)))
        self.output = self.folder / "out.mkv"
        report = self.stitch(*inputs, "--start", 6, "--crf", 1)
        self.assertEqual(codes_in(report), ["trimmed"])
        self.assert_paired(275, 25)
        self.assertAlmostEqual(
            int(streams_of(self.output)[1]["nb_read_frames"]) * 1024 / 48000, 2.5, delta=0.1
        )

    def test_start_skips_files_that_go_by_their_timestamps(self):
        inputs = [self.film("a.mp4", 0, 6), self.film("b.ts", 0, 6)]
        self.stitch(*inputs, "--start", 4.5)
        self.assert_paired(45, 15)
        self.assert_fails(2, "--start is 9 s, which is past the end", *self.command(*inputs, "--start", 9))

    def test_silence_tones_and_other_sounds_give_no_offset(self):
        buzz = "aevalsrc=mod(t*50\\,1)-0.5:s=48000"
        for sounds in (["anullsrc"] * 2, ["sine=440"] * 2, [buzz] * 2, [CROWD.format(1), CROWD.format(2)]):
            with self.subTest(sounds):
                inputs = [self.film(f"{i}.mp4", 0.7 * i, 3, sound=sounds[i]) for i in (0, 1)]
                report = self.stitch(*inputs)
                self.assertEqual(
                    (report["synced_by"], report["offsets_ms"], report["frames"]), ([], [0, 0], 30)
                )
                self.assert_fails(3, "1.mp4) does not match", *self.command(*inputs, "--sync", "audio"))

    def test_timecode_is_used_when_sound_is_not_enough(self):
        first = self.film("a.mov", 0, 3, "-timecode", "23:59:59:05", sound="anullsrc")
        second = self.film("b.mp4", 0.8, 3, "-timecode", "00:00:00:03", sound="anullsrc")
        report = self.stitch(first, second)
        self.assertEqual((report["synced_by"], report["offsets_ms"]), (["timecode"], [0, 800]))
        self.assert_paired(8, 22)
        far = self.film("c.mov", 0, 1, "-timecode", "12:30:00:00")
        self.assert_fails(3, "share no time", *self.command(first, far, "--sync", "timecode"))

    def test_motion_is_used_last_and_needs_more_than_one_event(self):
        for flashes, methods, offset in (((17, 33, 41, 58), ["motion"], 1200), ((33,), [], 0)):
            light = "eq=eval=frame:brightness='0.1*({})'".format("+".join(f"eq(n,{n})" for n in flashes))
            inputs = [self.film(f"{i}.mp4", 1.2 * i, 7, camera=i, picture=light) for i in (0, 1)]
            report = self.report_of("video", "stitch", *inputs, "-o", self.output)
            self.assertEqual(report["synced_by"], methods)
            self.assertAlmostEqual(report["offsets_ms"][1], offset, delta=20)

    def test_a_means_that_an_input_lacks_is_refused_by_name(self):
        for means, text in (("audio", "has no audio"), ("timecode", "has no timecode"), ("clock", "is none")):
            self.assert_fails(2, f"({self.clips[0]}) {text}", *self.command(*self.clips, "--sync", means))
        self.assert_fails(2, "is not a file", *self.command(self.clips[0], "-", "--sync", "audio"))


class Cameras(SyncTest):
    def watch(self, make_camera, *flags):
        options = ["-x264-params", "aud=1:repeat-headers=1:keyint=4:bframes=0"]
        saw = "scale=8:6,geq=lum='80+15*mod(N,5)':cb=128:cr=128,scale=400:300"
        stream = self.film("a.h264", 0, 4, *options, picture=saw).read_bytes()
        cameras = [make_camera(stream, number) for number in (0, 1)]
        for camera in cameras:
            self.addCleanup(camera.close)
        return self.stitch(*(f"rtsp://{camera.address}" for camera in cameras), "--duration", 4, *flags)

    def test_sender_reports_pair_a_camera_that_is_delayed(self):
        epoch = time.time() - 100
        for late in (0, 1):
            report = self.watch(
                lambda stream, i, late=late: ClockedCamera(stream, RATE, epoch, 0.2 * (i == late), 500),
                "--sync=clock",
            )
            self.assertEqual(report["synced_by"], ["clock"])
            self.assertAlmostEqual(report["offsets_ms"][late], -200, delta=50)
            left, right = (
                [after < before for before, after in itertools.pairwise(lumas_at(self.output, share)[-21:])]
                for share in (0.1, 0.9)
            )
            self.assertGreaterEqual(sum(a and b for a, b in zip(left, right, strict=True)), 3, (left, right))

    def test_clocks_that_disagree_or_are_not_told_get_a_warning(self):
        epoch = time.time() - 100
        for make_camera, cause in (
            (lambda stream, i: ClockedCamera(stream, RATE, epoch, 0, 60 * i), "s apart"),
            (lambda stream, _: RtspCamera(stream, RATE), "no RTCP sender report"),
        ):
            report = self.watch(make_camera, "--sync=clock")
            self.assertEqual((report["synced_by"], report["offsets_ms"]), ([], [0, 0]))
            self.assertIn(cause, json.dumps(report["warnings"]))


class Calibration(SyncTest):
    def calibrate(self, *arguments):
        return self.report_of("video", "calibrate", *arguments, "-o", self.folder / "rig.json")

    def test_a_lens_cap_on_most_of_a_file_does_no_harm(self):
        cap = "drawbox=c=black:t=fill:enable='lt(t,14)',noise=alls=4:allf=t"
        for extension in ("mp4", "mkv", "ts"):
            with self.subTest(extension):
                first = self.film(f"a.{extension}", 0, 20, picture="null")
                report = self.calibrate(first, self.film(f"b.{extension}", 0, 20, camera=1, picture=cap))
                self.assertAlmostEqual(report["images"][1]["focal_px"], 325, delta=5)
                self.assertEqual(codes_in(report), [])

    def test_cameras_that_move_against_each_other_are_told_from_a_rig_that_turns(self):
        pan = "crop=iw*0.9:ih*0.9:iw*0.05:'ih*{}*n',scale=400:300"
        for speeds, codes in (((0, 0.002), ["rig_moves"]), ((0.002, 0.002), [])):
            inputs = [self.film(f"{i}.mp4", 0, 2, camera=i, picture=pan.format(speeds[i])) for i in (0, 1)]
            self.assertEqual(codes_in(self.calibrate(*inputs)), codes)

    def test_known_lenses_are_scaled_and_held(self):
        rig = json.loads(self.rig.read_text())
        for image in rig["images"]:
            image.update(width=800, height=600, focal_px=660, distortion=0.004)
        lenses = self.folder / "lenses.json"
        lenses.write_text(json.dumps(rig))
        for image in self.calibrate(*self.clips, "--lenses", lenses)["images"]:
            self.assertAlmostEqual(image["focal_px"], 330, delta=1e-3)
            self.assertAlmostEqual(image["distortion"], 0.004, delta=1e-6)
        command = ["video", "calibrate", "--lenses", lenses, "-o", self.output, self.clips[0]]
        self.assert_fails(2, "another shape", *command, self.convert("wide.y4m", "-vf", "crop=400:200"))
        self.assert_fails(2, "--lenses has 2 cameras", *command, *self.clips)
        self.assert_fails(2, "--lenses needs files", *command, "-")

    def test_a_hugin_project_serves_as_a_rig_or_as_lenses(self):
        stills = [self.convert(f"{i}.png", "-frames:v", 1, camera=i) for i in (0, 1)]
        project = self.folder / "rig.pto"
        self.report_of("stitch", *stills, "-o", self.folder / "still.png", "--save-project", project)
        views = [self.folder / f"{name}.y4m" for name in ("own", "hugin")]
        for rig, view in zip((self.rig, project), views, strict=True):
            self.report_of(
                "video", "stitch", "--rig", rig, *self.clips, "--full-sphere", "--width", 512, "-o", view
            )
        self.assertGreater(psnr(*views), 33)
        found = self.calibrate(*self.clips, "--lenses", project)
        self.assertAlmostEqual(found["images"][0]["focal_px"], 325, delta=5)


if __name__ == "__main__":
    unittest.main()
