"""What the tests of windows share: Xvfb and a window manager, real mouse events, and Vulkan's validation."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "cli/tests"))
from harness_test import PIXMOOR, FolderTest, tool

VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
PHONE = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_PIXMOOR_validated_phone",
    "VK_ADD_LAYER_PATH": str(PIXMOOR.parent.parent / "tools/phone_layer"),
}


def stop(process):
    process.terminate()
    process.communicate()


class WindowTest(FolderTest):
    command = ()
    title = ""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        cls.addClassCleanup(stop, server)
        os.environ["DISPLAY"] = ":" + server.stdout.readline().strip()
        os.environ.pop("WAYLAND_DISPLAY", None)
        # Openbox's default mouse bindings delay each click, so that a later key can overtake it.
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        settings = Path(folder.name, "rc.xml")
        settings.write_text("<openbox_config><mouse/></openbox_config>")
        command = ["openbox", "--sm-disable", "--config-file", settings, "--startup", "echo ready"]
        manager = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        cls.addClassCleanup(stop, manager)
        manager.stdout.readline()

    def start(self, *flags, device="vulkan", on_phone=False):
        layers = VALIDATION | PHONE if on_phone else VALIDATION
        environment = {**os.environ, **layers, "XDG_RUNTIME_DIR": str(self.folder)}
        command = [PIXMOOR, *self.command, "--device", device, "--report", "report.json", *flags]
        self.program = subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(self.program.kill)

    def open(self, *flags, **options):
        self.start(*flags, **options)
        search = [
            "search",
            "--sync",
            "--onlyvisible",
            "--all",
            "--pid",
            self.program.pid,
            "--name",
            self.title,
        ]
        self.window = tool("xdotool", *search, timeout=60).strip()
        tool("xdotool", "windowactivate", "--sync", self.window, timeout=60)

    def finish(self):
        printed = self.program.communicate(timeout=120)[0]
        self.assertEqual(self.program.returncode, 0, printed)
        self.assertNotRegex(printed, "Validation|VUID|SYNC-")
        return json.loads((self.folder / "report.json").read_text())

    def move(self, place, *then):
        tool("xdotool", "mousemove", "--window", self.window, *place, *then)

    def drag(self, start, end, button=1):
        self.move(start, "mousedown", button)
        self.move(end, "mouseup", button)

    def pixel(self, place, source=None):
        command = ["convert", source] if source else ["import", "-silent", "-window", self.window]
        return tuple(
            map(
                int,
                tool(
                    *command, "-crop", "1x1+{}+{}".format(*place), "-depth", 8, "-compress", "none", "ppm:-"
                ).split()[4:],
            )
        )

    def await_pixel(self, place, expected):
        """Looks at the X server's own picture of the window."""
        deadline = time.monotonic() + 60
        matches = expected if callable(expected) else lambda found: found == expected
        while not matches(found := self.pixel(place)):
            self.assertLess(time.monotonic(), deadline, f"{found} at {place}")
            self.assertIsNone(self.program.poll())
            time.sleep(0.05)
