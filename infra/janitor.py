"""A small program that cleans up after a flow on a job queue, even after one that was killed.

Its arguments are the folder of keys and the queue's cancel command. It reads `+JOB` and `-JOB` as jobs come and go.
When its input closes, which the system sees to however the flow ends, it deletes the keys and cancels the jobs left.
"""

import shutil
import subprocess
import sys


def clean_up(keys: str, *cancel_command: str) -> None:
    jobs: set[str] = set()
    for line in sys.stdin:
        (jobs.add if line.startswith("+") else jobs.discard)(line[1:].strip())
    shutil.rmtree(keys, ignore_errors=True)
    if jobs:
        subprocess.run([*cancel_command, *jobs], check=False, capture_output=True)


if __name__ == "__main__":
    clean_up(*sys.argv[1:])
