"""Time and size of a report, from a folder of files to the saved page."""

import logging
import tempfile
import time
from pathlib import Path

from common import print_table
from speed_study import write_study

import gaitstyle as gs


def measure(scratch, n_files):
    folder, page = scratch / str(n_files), scratch / "report.html"
    table = write_study(folder, n_files)
    clock = [time.process_time()]
    study = gs.load_study(folder, table, progress=False)
    clock.append(time.process_time())
    gs.report.make_report(study, "sex").save(page)
    clock.append(time.process_time())
    loading, reporting = clock[1] - clock[0], clock[2] - clock[1]
    return [
        f"{n_files:,}",
        f"{loading:.0f}",
        f"{reporting:.0f}",
        f"{page.stat().st_size / 1e6:.1f}",
    ]


def main():
    logging.getLogger("gaitstyle").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(Path(scratch), n_files) for n_files in (50, 500, 5000)]
    header = ["walks", "loading, CPU s", "report, CPU s", "page, MB"]
    print_table("A report on simulated TRC files, two a person", header, rows)


if __name__ == "__main__":
    main()
