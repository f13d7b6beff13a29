"""The `fsinfer` command, as the wheel carries it."""

import signal
import sys

from . import _core


def main() -> None:
    """Run the command line, and exit with its status."""
    # The command handles Ctrl-C itself, and Python's handler would never get to run.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.run_command(["fsinfer", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
