import base64
import html
import io
import re

import pandas as pd
import pytest

import gaitstyle as gs


class Page:
    """A saved report, as a reader or a spreadsheet gets it."""

    def __init__(self, path):
        self.markup = path.read_text("utf-8")
        links = re.findall(r'download="(\w+)\.csv" href="data:text/csv;base64,([^"]*)', self.markup)
        self.files = {name: base64.b64decode(data).decode("utf-8-sig") for name, data in links}
        plain = re.sub(r"</?span[^>]*>", "", self.markup)
        plain = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", plain, flags=re.DOTALL)
        self.text = " ".join(html.unescape(plain).split())

    def table(self, name):
        return pd.read_csv(io.StringIO(self.files[name]))

    def section(self, key):
        return html.unescape(re.search(f'<section id="{key}">.*?</section>', self.markup, re.S)[0])


@pytest.fixture
def read_page():
    return Page


@pytest.fixture
def page_of(tmp_path):
    """Make a report with few shuffles, and return its page."""

    def page_of(study, column=None, **options):
        report = gs.report.make_report(study, column, **{"n_permutations": 19} | options)
        report.save(tmp_path / "report.html")
        return Page(tmp_path / "report.html")

    return page_of


@pytest.fixture
def write_study(tmp_path, monkeypatch):
    """Write simulated walks, and a table with a row a file, in the working directory."""
    monkeypatch.chdir(tmp_path)

    def write(n_people, n_walks, name, view=None):
        (tmp_path / "walks").mkdir()
        cycles, people = gs.datasets.make_walkers(n_people, n_walks)
        people["file"] = [name.format(i // n_walks, i % n_walks) for i in range(len(cycles))]
        for cycle, file in zip(cycles, people["file"], strict=True):
            walk = gs.synthesis.unroll(cycle, 3, 30)
            if view:
                image = gs.core.project(walk.positions, *view) * [0.2, -0.2] + 500
                walk = walk.replace(positions=image, unit="px")
            gs.write(walk, f"walks/{file}")
        people[["file", "sex", "age"]].to_csv("people.csv", index=False)
        return people

    return write
