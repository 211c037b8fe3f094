"""The overview beside ydata-profiling's, on one file: `python benchmarks/overview.py PYTHON_WITH_YDATA [ROWS]`."""

import sys
import tempfile
from pathlib import Path

from large_files import run, write_clean

THEIRS = """
import sys, pandas, ydata_profiling
ydata_profiling.ProfileReport(pandas.read_csv(sys.argv[1]), progress_bar=False).to_file(sys.argv[2])
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_clean(sales := Path(scratch, "sales.csv"), int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
        home, page = Path(scratch, "home"), Path(scratch, "page.html")
        theirs = run("-c", THEIRS, sales, page, home=home, python=sys.argv[1])
        ours = run("-m", "tallyclaw", "report", sales, "--out", page, home=home)
    print(f"{ours[0]:.1f} s, {ours[0] / theirs[0]:.2f} of ydata-profiling's {theirs[0]:.1f} s")
    print(f"{ours[1]:.2f} GB, {ours[1] / theirs[1]:.2f} of its {theirs[1]:.2f} GB")
