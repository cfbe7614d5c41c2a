"""Print each benchmark's figures beside their targets: `python -m benchmarks [TOPIC ...] [--scale 0.1]`."""

import argparse
from importlib import import_module

TOPICS = (
    "solver",
    "monitor",
    "scan",
    "surrogate",
    "video",
    "extraction",
    "svr",
    "prediction",
    "placement",
    "cluster",
    "interfaces",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="size of the inputs; the targets hold at 1")
    options = parser.parse_args()
    for topic in options.topics or TOPICS:
        print(f"\n{topic}", flush=True)
        for figure in import_module(f"benchmarks.{topic}").run(options.scale):
            print(f"  {figure}", flush=True)
