"""The `pixmoor` command."""

import contextlib
import importlib
import os
import signal
import sys


def main() -> int:
    core = importlib.import_module("pixmoor._core")
    if sys.platform != "win32":
        # Make the library's symbols global, because the viewer's module links against them when it is loaded.
        with contextlib.suppress(ImportError):
            importlib.import_module("ctypes").CDLL(core.__file__, os.RTLD_GLOBAL)
        # The default signal handlers are restored, so that the command behaves like a native program.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    words = [os.fsencode(word).decode(errors="surrogateescape") for word in sys.argv[1:]]
    return int(core._run_command(["pixmoor", *words]))


if __name__ == "__main__":
    sys.exit(main())
