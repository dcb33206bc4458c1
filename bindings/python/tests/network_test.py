"""NetworkStage, judged by NumPy and by ONNX Runtime's own Python package."""

import numpy
import onnx_models as models
import onnxruntime
import pytest
from snippets_test import snippets

import pixmoor

pytestmark = pytest.mark.usefixtures("onnx_runtime")
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


@pytest.fixture
def picture(random):
    """Four times as wide as the models' input, with a different level in each channel."""
    return (random.integers(0, 100, (64, 256, 3)) + numpy.array([150, 70, 0])).astype("uint8")


@pytest.fixture
def cameras(views):
    frames = [frame_of(pixmoor.read_image(view)) for view in views[:2]]
    return pixmoor.calibrate([frames], device="cpu"), frames


def frame_of(picture, time=0.0):
    return pixmoor.Frame(pixmoor.VideoFormat(picture.shape[1], picture.shape[0], "rgb"), picture, time)


def letterboxed(picture):
    canvas = numpy.full((48, 64, 3), 114.0)
    canvas[16:32] = picture.reshape(16, 4, 64, 4, 3).mean(axis=(1, 3))
    return canvas


def tensor_of(picture):
    return (letterboxed(picture) / 255).transpose(2, 0, 1)[None].astype("float32")


def result_of(stage, frame):
    assert stage(frame)
    stage.finish()
    (result,) = stage.take_results()
    return result


def stitch(cameras, stage, count):
    rig, frames = cameras
    stitcher = pixmoor.VideoStitcher(rig, [pixmoor.VideoInput(frame.format) for frame in frames], stage=stage)
    for number in range(count):
        for camera, frame in enumerate(frames):
            stitcher.push(camera, pixmoor.Frame(frame.format, frame.planes, 7 + number / 30))
    for camera in range(2):
        stitcher.end(camera)
    return [panorama.time for panorama in stitcher]


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
@pytest.mark.parametrize("is_planar", [True, False])
def test_the_model_gets_the_letterboxed_and_normalised_frame(device, path, picture, dtype, is_planar):
    model = models.echo(path, (1, 3, 48, 64) if is_planar else (1, 48, 64, 3), dtype)
    scaling = {} if dtype == "uint8" else {"input_mean": MEAN, "input_deviation": DEVIATION}
    result = result_of(pixmoor.NetworkStage(model, **scaling), frame_of(picture, 2.5))
    assert (result.frame, result.time, result.letterbox) == (0, 2.5, pixmoor.Letterbox(0, 16, 64, 16, 4, 4))
    (seen,) = result.outputs["y"]
    seen = seen.transpose(1, 2, 0) if is_planar else seen
    levels = (seen * DEVIATION + MEAN) * 255 if scaling else seen
    numpy.testing.assert_allclose(levels, letterboxed(picture), atol=0.6)


def test_bgr_grey_and_open_sizes(device, path, picture):
    open_model = models.echo(path, ("batch", 3, "height", "width"))
    stage = pixmoor.NetworkStage(open_model, input_size=(64, 48), bgr=True)
    seen = result_of(stage, frame_of(picture)).outputs["y"]
    numpy.testing.assert_allclose(seen, tensor_of(picture)[:, ::-1], atol=0.003)
    seen = result_of(pixmoor.NetworkStage(models.echo(path, (1, 48, 64))), frame_of(picture)).outputs["y"]
    numpy.testing.assert_allclose(seen[0] * 255, letterboxed(picture) @ [0.299, 0.587, 0.114], atol=1.1)


def test_a_new_format_leaves_nothing_of_the_last(device, path, picture):
    stage = pixmoor.NetworkStage(models.echo(path, (48, 64, 3), "uint8"), padding=9)
    result_of(stage, frame_of(picture))
    white = numpy.concatenate([numpy.full(8 * 24, 235, "uint8"), numpy.full(8 * 12, 128, "uint8")])
    result = result_of(stage, pixmoor.Frame(pixmoor.VideoFormat(8, 24, "nv12"), white))
    assert result.letterbox == pixmoor.Letterbox(24, 0, 16, 48, 0.5, 0.5)
    expected = numpy.full((48, 64, 3), 9)
    expected[:, 24:40] = 255
    numpy.testing.assert_array_equal(result.outputs["y"], expected)


def test_half_and_quantised_models_agree_with_the_full_one(device, tmp_path, picture):
    full = models.classifier(tmp_path / "full.onnx")
    half = models.classifier(tmp_path / "half.onnx", "float16")
    small = models.quantised(tmp_path / "int8.onnx", full, [tensor_of(picture), tensor_of(255 - picture)])
    (expected,) = onnxruntime.InferenceSession(full).run(None, {"x": tensor_of(picture)})
    for model, tolerance in ((full, 0.001), (half, 0.003), (small, 0.02)):
        scores = result_of(pixmoor.NetworkStage(model), frame_of(picture)).outputs["scores"]
        numpy.testing.assert_allclose(scores, expected, atol=tolerance)


def test_outputs_keep_their_shapes_and_values(path, picture):
    outputs = result_of(pixmoor.NetworkStage(models.unusual_outputs(path)), frame_of(picture)).outputs
    assert outputs.pop("boxes").shape == (0, 4)
    values = {name: array.tolist() for name, array in outputs.items()}
    assert values == {'in"finite': numpy.inf, "lit": 1, "large": [2**60 + 1]}


def test_results_have_their_panoramas_times(device, path, cameras):
    stage = pixmoor.NetworkStage(models.classifier(path), every_frame=True)
    times = stitch(cameras, stage, 3)
    stage.finish()
    assert times == pytest.approx([7, 7 + 1 / 30, 7 + 2 / 30])
    assert [(result.frame, result.time) for result in stage.take_results()] == list(enumerate(times))
    assert (stage.completed, stage.skipped, stage.take_results()) == (3, 0, [])


def test_a_model_that_never_ends_holds_nothing_up(device, path, cameras):
    stage = pixmoor.NetworkStage(models.endless(path), provider="cpu")
    assert len(stitch(cameras, stage, 3)) == 3
    assert (stage.completed, stage.skipped) == (0, 2)


def test_the_interpreter_exits_while_a_model_runs(path, run_python):
    script = """
import sys, numpy, pixmoor
stage = pixmoor.NetworkStage(sys.argv[1], device="cpu")
print(stage(pixmoor.Frame(pixmoor.VideoFormat(8, 2, "rgb"), numpy.zeros((2, 8, 3), "uint8"))))
"""
    assert run_python(script, models.endless(path)) == "True\n"


def test_a_failure_is_told_once_and_the_stitch_goes_on(path, cameras):
    stage = pixmoor.NetworkStage(models.failing(path), every_frame=True, provider="cpu")
    with pytest.warns(Warning, match="model.onnx: .*Gather") as warnings:
        assert len(stitch(cameras, stage, 3)) == 3
    assert len(warnings) == 1
    with pytest.raises(pixmoor.InputError, match=r"model\.onnx: .*Gather"):
        stage.finish()


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (lambda path: None, {}, "No such file"),
        (lambda path: path.write_text("not a model"), {}, "parsing failed"),
        (models.two_inputs, {}, "it has 2 inputs"),
        (models.text_output, {}, "'y' is not a tensor of numbers"),
        (lambda path: models.echo(path, dtype="int64"), {}, "float32, float16 or uint8"),
        (lambda path: models.echo(path, (1, 10)), {}, r"the shape \[1, 10\]"),
        (lambda path: models.echo(path, (2, 3, 8, 8)), {}, "expected one picture"),
        (lambda path: models.echo(path, (1, 3, "h", "w")), {}, "give `input_size`"),
        (lambda path: models.echo(path, (1, 3, "h", "w")), {"input_size": (0, 5)}, "from 1 to"),
        (models.echo, {"input_size": (32, 32)}, "is 64x48, but `input_size` is 32x32"),
        (models.echo, {"input_deviation": (1, 0, 1)}, "`input_deviation` is 0"),
        (models.echo, {"provider": "npu"}, "`provider` is 'npu'"),
        (lambda path: models.echo(path, dtype="uint8"), {"input_mean": MEAN}, "takes bytes"),
    ],
)
def test_a_refusal_names_the_model_and_the_cause(path, make, options, cause):
    make(path)
    with pytest.raises(pixmoor.InputError, match=rf"model\.onnx: .*{cause}"):
        pixmoor.NetworkStage(path, device="cpu", **options)


def test_a_named_provider_is_not_replaced(path):
    assert pixmoor.NetworkStage(models.echo(path), device="cpu").provider == "cpu"
    with pytest.raises(pixmoor.DeviceError, match="needs a CUDA device"):
        pixmoor.NetworkStage(path, provider="cuda", device="cpu")


def test_the_manuals_snippet_runs(path, cameras, monkeypatch, capsys):
    monkeypatch.chdir(models.classifier(path).parent)
    rig, frames = cameras
    (code,) = snippets("py").values()
    inputs = [pixmoor.VideoInput(frame.format) for frame in frames]
    exec(code, {"pixmoor": pixmoor, "rig": rig, "inputs": inputs, "moments": [frames]})
    assert capsys.readouterr().out.startswith("0.0 ")
