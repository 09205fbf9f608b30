"""Photograph the README's report on simulated walkers. Needs Playwright and Chromium.

python examples/readme_report.py docs/report.png
"""

import io
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from gaitstyle.cli import main

WIDTH, HEIGHT, MARGIN = 800, 1240, 8  # pixels of each of the two columns
N_COLOURS = 96

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    path = Path(folder, "report.html")
    main(["report", "-o", str(path)])
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.goto(path.as_uri())
    picture = Image.new("RGB", (2 * WIDTH + 3 * MARGIN, HEIGHT + 2 * MARGIN), "#d8dce1")
    for column, part in enumerate(["main", "#parameters figure"]):
        page.locator(part).evaluate("element => element.scrollIntoView()")
        left = MARGIN + column * (WIDTH + MARGIN)
        picture.paste(Image.open(io.BytesIO(page.screenshot())), (left, MARGIN))
picture.quantize(N_COLOURS, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)
