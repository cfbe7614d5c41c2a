"""The `hotleg` program."""

import gc
import logging
import os
import sys

from .cli import SERVICE_FAILED, main


def run() -> None:
    logging.raiseExceptions = False  # a log line that cannot be delivered is no news beside the error that says why
    gc.set_threshold(100_000)  # at Python's default, sweeping the objects that imports make adds a third to their time
    try:
        main()
    except SystemExit as ending:
        gc.freeze()
        if ending.code != SERVICE_FAILED:
            raise
        # All is cleaned up by now, but Prefect's exit hooks would spend minutes calling a server that is gone.
        sys.stdout.flush()
        os._exit(SERVICE_FAILED)


if __name__ == "__main__":
    run()
