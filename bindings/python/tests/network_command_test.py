"""`pixmoor video stitch --network`. It is here because the models need this environment's packages."""

import json
import os
import subprocess
import time

import numpy
import onnx_models as models
import pytest
from harness_test import PIXMOOR, pixmoor, tool

pytestmark = pytest.mark.usefixtures("onnx_runtime")
RATE = 10
FRAMES = 8


@pytest.fixture(scope="module")
def footage(views, tmp_path_factory):
    """The arguments for two cameras whose pictures grow darker."""
    folder = tmp_path_factory.mktemp("footage")
    clips = [folder / "left.y4m", folder / "right.y4m"]
    for view, clip in zip(views, clips, strict=False):
        options = ["-vf", "scale=400:300,fade=out:0:20", "-frames:v", FRAMES, "-pix_fmt", "yuv420p"]
        tool("ffmpeg", "-nostdin", "-loop", 1, "-r", RATE, "-i", view, *options, clip)
    pixmoor("video", "calibrate", *clips, "-o", folder / "rig.json").check_returncode()
    return ["video", "stitch", "--rig", folder / "rig.json", *clips]


@pytest.fixture
def command(footage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [*footage, "-o", "out.y4m", "--network", "model.onnx"]


def lines_of(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


def test_each_line_is_of_its_own_panorama(command, footage, tmp_path):
    models.echo("model.onnx", (1, 3, "height", "width"))
    flags = ["--network-size", "64x48", "--network-mean", "0.5,0.4,0.3", "--network-deviation", "0.5,0.5,0.5"]
    flags += ["--network-bgr", "--network-every-frame", "--network-output", "out.jsonl", "--report", "-"]
    result = pixmoor(*command[:2], *flags[:6], *command[2:], *flags[6:])
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["network"]["results"], report["network"]["skipped"]) == (FRAMES, 0)
    assert report["allocations_after_warmup"] == 0
    pixmoor(*footage, "-o", "plain.y4m").check_returncode()
    assert (tmp_path / "out.y4m").read_bytes() == (tmp_path / "plain.y4m").read_bytes()

    scale = "scale=flags=accurate_rnd+full_chroma_int"
    tool(
        "ffmpeg", "-nostdin", "-i", "out.y4m", "-vf", scale, "-pix_fmt", "bgr24", "-f", "rawvideo", "out.bgr"
    )
    means = numpy.fromfile("out.bgr", "uint8").reshape(FRAMES, -1, 3).mean(axis=1)
    lines = lines_of((tmp_path / "out.jsonl").read_text())
    assert [line["frame"] for line in lines] == list(range(FRAMES))
    for line, mean in zip(lines, means, strict=True):
        assert (line["format"], line["version"]) == ("pixmoor-network", 1)
        assert line["time"] == pytest.approx(line["frame"] / RATE)
        box, output = line["letterbox"], line["outputs"]["y"]
        assert box["width"] * box["scale_x"] == pytest.approx(report["width"])
        seen = numpy.reshape(output["values"], output["shape"])[0, :, box["y"] :, box["x"] :]
        seen = seen[:, : box["height"], : box["width"]].mean(axis=(1, 2))
        numpy.testing.assert_allclose((seen * 0.5 + [0.5, 0.4, 0.3]) * 255, mean, atol=1)


def test_unusual_values_are_valid_json_on_standard_output(command):
    models.unusual_outputs("model.onnx")
    result = pixmoor(*command, "--network-output", "-")
    assert lines_of(result.stdout)[0]["outputs"] == {
        'in"finite': {"shape": [], "values": [None]},
        "lit": {"shape": [], "values": [1]},
        "large": {"shape": [1], "values": [2**60 + 1]},
        "boxes": {"shape": [0, 4], "values": []},
    }


def test_the_video_is_finished_while_the_stage_is_stuck(command, tmp_path):
    models.echo("model.onnx", (1, 3, 256, 256))  # One line is more than a pipe holds.
    words = [PIXMOOR, "--device", "cpu", *command, "--network-output", "-", "--report", "report.json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "out.y4m").exists() and process.poll() is None:
            time.sleep(0.05)
        assert len(lines_of(process.stdout.read())) == 1
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["frames"], report["network"]["skipped"]) == (FRAMES, FRAMES - 1)


def test_a_model_that_fails_costs_neither_the_video_nor_earlier_results(command, tmp_path):
    models.failing("model.onnx")
    (tmp_path / "out.jsonl").write_text("earlier")
    result = pixmoor(*command, "--network-output", "out.jsonl")
    assert result.returncode == 2
    assert "model.onnx: " in result.stderr
    assert (tmp_path / "out.y4m").read_bytes().count(b"FRAME\n") == FRAMES
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ([], {}, "requires --network-output"),
        (["--network-output", "model.onnx"], {}, "input"),
        (["--network-output", "out.y4m"], {}, "two outputs name the same file"),
        (["--network-output", "absent/out.jsonl"], {}, "absent/out.jsonl"),
        (["--network-output", "out.jsonl", "--network-size", "8x8"], {}, "but --network-size is 8x8"),
        (["--network-output", "out.jsonl"], {"PIXMOOR_ONNXRUNTIME": "."}, "the folder has no libonnxruntime"),
        (["--network-output", "out.jsonl"], {"PIXMOOR_ONNXRUNTIME": "libm.so.6"}, "is not ONNX Runtime"),
    ],
)
def test_a_refusal_writes_nothing(command, flags, variables, cause):
    models.echo("model.onnx")
    result = pixmoor(*command, *flags, variables=variables)
    assert (result.returncode, os.listdir()) == (2, ["model.onnx"])
    assert cause in result.stderr


def test_the_doctor_reports_the_runtime_or_its_absence():
    def line(**variables):
        result = pixmoor("doctor", "--report", "-", variables=variables)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["build"]["networks"]

    assert line().startswith("ONNX Runtime 1.")
    assert "cannot be loaded" in line(PIXMOOR_ONNXRUNTIME="/absent")
