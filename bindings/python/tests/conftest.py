import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import pixmoor

ROOT = Path(__file__).resolve().parents[3]
sys.path[:0] = [str(ROOT / "apps/cli/tests"), str(ROOT / "tools")]
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

NAMED = os.environ.get("PIXMOOR_TEST_DEVICES")
DEVICES = NAMED.split(",") if NAMED else [info.id for info in pixmoor.list_devices() if not info.problem]


@pytest.fixture(params=DEVICES)
def device(request):
    """Each device found, as the current one."""
    with pixmoor.Device(request.param) as opened:
        yield opened


@pytest.fixture
def quick_device():
    """A real GPU if there is one, and else the CPU."""
    with pixmoor.Device("auto") as opened:
        yield opened


@pytest.fixture
def random():
    return numpy.random.default_rng(1)


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    """Three small photos in a row."""
    demo = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, "-m", "pixmoor", "demo", "-q", "-o", demo], check=True)
    folder = tmp_path_factory.mktemp("views")
    for view in sorted((demo / "views").iterdir())[:3]:
        image = pixmoor.read_image(view)
        size = 321, 321 * image.shape[0] // image.shape[1]
        pixmoor.write_image(folder / f"{view.stem}.png", pixmoor.resize(image, size, interpolation="area"))
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def ball(tmp_path_factory):
    from dicom_writer_test import write_ball

    return write_ball(tmp_path_factory.mktemp("dicom") / "ball")


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, which must end cleanly and silently."""

    def run(script, *arguments):
        command = [sys.executable, "-c", script, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture(scope="session")
def onnx_runtime():
    """Points pixmoor at the library in ONNX Runtime's wheel."""
    package = importlib.util.find_spec("onnxruntime")
    os.environ.setdefault("PIXMOOR_ONNXRUNTIME", str(Path(package.origin).parent / "capi"))
    try:
        pixmoor.NetworkStage(__file__, device="cpu")
    except pixmoor.InputError as error:
        if "built without" in str(error):
            pytest.skip("the build lacks ONNX Runtime's headers")
