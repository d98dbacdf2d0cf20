"""The `wirespeed` command, which is a program of its own inside the package."""

import os
import signal
import sys
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = str(_native.program_path())
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
