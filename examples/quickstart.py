"""Print what a report finds: how people walk and who is walking. Needs no extra.

python examples/quickstart.py                        on simulated walkers
python examples/quickstart.py FOLDER TABLE COLUMN    on your own study

`gaitstyle report` writes the whole page, and has options for unusual files.
"""

import sys

import gaitstyle as gs

if len(sys.argv) not in (1, 4):
    sys.exit(__doc__)
try:
    if sys.argv[1:]:
        folder, table, column = sys.argv[1:]
        study = gs.load_study(folder, labels=table)
    else:
        study, column = gs.datasets.make_study(n_people=40, n_walks=2), "sex"
    print(gs.report.make_report(study, column))
except gs.GaitError as error:
    sys.exit(f"Error: {error}")
