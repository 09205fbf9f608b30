import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("GAITSTYLE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real recordings: set GAITSTYLE_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def kinect(data):
    """The Kinect walks as a Study. Slow to make, so it is shared."""
    from gaitstyle import datasets

    return datasets.load_kinect(data / "kinect")


@pytest.fixture
def offscreen_figures():
    """Draw without a window, and close the figures afterwards."""
    plt = pytest.importorskip("matplotlib.pyplot")
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def browser():
    """Chromium. One a module, because Playwright's event loop would block other tests' loops."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs a real browser: put chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser, tmp_path):
    """Open HTML as a local file in a new tab. A script error, dialog or request fails the test."""
    context = browser.new_context(viewport={"width": 1000, "height": 700}, offline=True)
    faults = []
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.type), dialog.dismiss()))
    context.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))

    def open_(html):
        path = tmp_path / f"page{len(context.pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_
    context.close()
    assert not faults
