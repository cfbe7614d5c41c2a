"""The `hotleg` program."""

import os
import sys

from .cli import SERVICE_FAILED, main


def run() -> None:
    try:
        main()
    except SystemExit as ending:
        if ending.code != SERVICE_FAILED:
            raise
        # All is cleaned up by now, but Prefect's exit hooks would spend minutes calling a server that is gone.
        sys.stdout.flush()
        os._exit(SERVICE_FAILED)


if __name__ == "__main__":
    run()
