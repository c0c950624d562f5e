"""The command as a process: its signals, streams and settings. It imports little, to be ready for Ctrl-C."""

import gc
import io
import os
import signal
import sys

from portfolio import interruption, process


def run() -> None:
    process.is_command = True
    signal.signal(signal.SIGTERM, interruption.handle)  # so that a half-written folder is removed
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interruption.handle)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads use the cores
    gc.set_threshold(1_000_000)  # the usual rate spends much of a short run walking imported modules
    sys.stdout = sys.stdout or io.StringIO()  # None if the shell closed it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from portfolio.cli.main import main

        main(prog_name="portfolio")
    except KeyboardInterrupt, Exception:
        if not interruption.happened():  # if it did, a library may have turned it into any error
            raise
        sys.exit("\nAborted!")
    finally:
        gc.freeze()  # nor need they be walked at exit


if __name__ == "__main__":
    run()
