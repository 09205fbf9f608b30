"""Files that users saved in any format must load, and score as they did, for good."""

import json
import re
import runpy
import zipfile
from pathlib import Path

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.persistence.archive import FORMAT
from gaitstyle.persistence.catalogue import CLASSES

HERE = Path(__file__).parent
SCRIPT = runpy.run_path(str(HERE / "make_format.py"))


def check(folder, version):
    things = gs.load(folder / f"format_{version}.gait")
    expected = json.loads((folder / f"format_{version}.json").read_text())
    found = SCRIPT["outputs"](things)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        # The search for a view stops within 0.1 mm of its optimum. The rest is only rounding.
        slack = 0.1 if name.endswith("on views") else 1e-4
        np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=slack, err_msg=name)
    assert things["study"].report["status"].tolist() == ["used", "used", "unreadable"]
    assert things["steps"][-1].get_params() == gs.GaitPreprocessor.davis_gao().get_params()


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_file_gives_its_scores(version):
    check(HERE, version)


def test_format_1_keeps_what_is_no_longer_saved():
    assert gs.load(HERE / "format_1.gait")["study"].unmatched.index.tolist() == ["P03"]


def test_the_script_covers_every_class(tmp_path):
    SCRIPT["main"](tmp_path)
    check(tmp_path, FORMAT)
    with zipfile.ZipFile(tmp_path / f"format_{FORMAT}.gait") as archive:
        document = archive.read("gaitstyle.json").decode()
    assert {"Cycle", *re.findall(r'"class":"(\w+)"', document)} == set(CLASSES)
