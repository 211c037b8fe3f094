"""How long commands take to start, as a ratio to bare Python in the same run: `python benchmarks/startup.py`."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 15


def seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "tallyclaw --help": [str(Path(sys.executable).with_name("tallyclaw")), "--help"],
    }
    rounds = [[seconds(command) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(commands, medians, strict=True):
        print(f"{name:<18}{median:.3f} s  {median / medians[0]:.1f}x")


if __name__ == "__main__":
    main()
