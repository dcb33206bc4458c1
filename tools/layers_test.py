"""Includes point one way, commands use the public API, and system calls stay in their own folders."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OF_THE_SYSTEM = re.compile(
    r"#include <(sys/.*|linux/.*|csignal)>"
    r"|#include <(windows|shellapi|io|unistd|dlfcn|fcntl|poll|pthread|sched|signal|spawn|termios)\.h>"
    r'|"/(proc|sys|dev|usr)/|\.so[."]|\b(fileno|fseeko|ftello|posix_memalign)\('
)
SYSTEMS = ("linux", "windows")
# Each may include those before it. The first is the public API.
LAYERS = [
    "pixmoor", "platform", "base", "runtime", "backends", "colour", "camera", "synthetic", "io", "imgproc",
    "features", "estimators", "stitch", "medical", "video",
]  # fmt: skip


def sources_in(*folders):
    return {
        path.relative_to(ROOT): path.read_text()
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cpp") and "test" not in str(path.relative_to(ROOT))
    }


class Layers(unittest.TestCase):
    def test_includes_point_one_way(self):
        upward = [
            f"{path} includes {layer}"
            for path, text in sources_in("include", "src").items()
            for layer in re.findall(r'#include "(\w+)/', text)
            if LAYERS.index(layer) > LAYERS.index(path.parts[1])
        ]
        self.assertEqual(upward, [])

    def test_commands_use_only_the_public_api(self):
        internal = [
            f"{path} includes {header}"
            for path, text in sources_in("apps/cli").items()
            for header in re.findall(r'#include "([^"]+)"', text)
            if "bench" not in path.parts
            and not header.startswith(("pixmoor/", "cli/", "viewer/viewer.h", "platform/"))
        ]
        self.assertEqual(internal, [])

    def test_the_librarys_messages_name_no_flag(self):
        sources = sources_in("src", "include", "bindings")
        self.assertEqual(
            [str(path) for path, text in sources.items() if re.search(r'"[^"\n]*(?<![\w!-])--[a-z]', text)],
            [],
        )

    def test_no_other_source_calls_the_system(self):
        sources = sources_in("src", "apps", "bindings", "include")
        callers = {path.parent for path, text in sources.items() if OF_THE_SYSTEM.search(text)}
        ports = {Path(folder, system) for folder in ("src/platform", "apps/cli") for system in SYSTEMS}
        self.assertEqual(callers, {Path("src/platform"), *ports})

    def test_no_other_source_asks_the_file_system(self):
        """The standard library's operations fail on Windows for long paths and network shares."""
        operation = re.compile(
            r"\b(fs|filesystem)::(is_\w+|exists|absolute|\w*canonical|equivalent|\w*status|file_size|remove\w*"
            r"|create_\w+|rename|copy\w*|relative|proximate)\(|directory_iterator"
        )
        sources = sources_in("src", "apps", "bindings", "include")
        callers = {path.parent for path, text in sources.items() if operation.search(text)}
        self.assertEqual(callers, {Path("src/platform"), Path("src/platform/linux")})


if __name__ == "__main__":
    unittest.main()
