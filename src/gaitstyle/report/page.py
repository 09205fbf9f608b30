"""The page: its heading, the findings, and then a section for each kind of evidence."""

from collections.abc import Callable
from html import escape
from importlib.resources import files

from gaitstyle.player import document
from gaitstyle.report import appendix, findings, gait_sections, markup, model_sections
from gaitstyle.report.results import Results

_SIMULATED = (
    "This study holds simulated walkers. Their differences were put there, so nothing on this "
    "page is evidence about real people."
)
_PERSONAL = (
    "This page holds personal data: measurements of people's bodies and walks, {}. Share it only "
    "as their consent allows."
)
_NAMED = "with their ids and the names of their files"
_UNNAMED = "which can identify them although ids and file names are left out"
_PURPOSE = (
    "Made by gaitstyle, a research tool. It is no medical device, and proves nobody's identity."
)


def render(results: Results) -> str:
    """Return the whole page."""
    sections = _sections(results)
    entries = "".join(
        f"<div><dt>{escape(topic)}</dt><dd>{markup.prose(text)}</dd></div>"
        for topic, text in findings.summary(results)
    )
    links = "".join(f'<a href="#{key}">{escape(title)}</a>' for key, title, _ in sections)
    evidence = "".join(
        f'<section id="{key}"><h2>{escape(title)}</h2>{write(results)}</section>'
        for key, title, write in sections
    )
    style = (files("gaitstyle.report") / "report.css").read_text("ascii")
    body = (
        f'<style>{style}</style><main class="{"simulated" if results.is_simulated else ""}">'
        f"<header><h1>{escape(results.title)}</h1>{_notices(results)}</header>"
        f'<section id="findings"><h2>Findings</h2><dl>{entries}</dl></section>'
        f"<nav>{links}</nav>{evidence}<footer>{_PURPOSE}</footer></main>"
    )
    return document(results.title, body)


def _notices(results: Results) -> str:
    personal = _PERSONAL.format(_UNNAMED if results.is_anonymous else _NAMED)
    if not results.is_simulated:
        return markup.paragraph(personal, "notice")
    # A merged study may hold real walkers beside the simulated ones.
    is_merged = "study" in results.sample.study.labels
    personal = personal if is_merged else "With real people, such a page holds personal data."
    return markup.paragraph(f"{_SIMULATED} {personal}", "notice warning")


def _sections(results: Results) -> list[tuple[str, str, Callable[[Results], str]]]:
    """Return the anchor, the heading and the writer of each section."""
    column = results.sample.column
    by = f" by {column}" if column else ""
    data = ("data", "What was loaded", gait_sections.data)
    ending = [("methods", "Methods", appendix.methods), ("tables", "Downloads", appendix.downloads)]
    if results.sample.cycles.empty:
        return [data, *ending]
    about_labels = [
        ("differences", "Where the groups differ", gait_sections.differences),
        ("recognition", f"Can “{column}” be told from the walk?", model_sections.recognition),
        ("carriers", "What carries it", model_sections.carriers),
    ]
    return [
        ("walkers", f"Mean walkers{by}" if by else "The mean walker", gait_sections.mean_walkers),
        data,
        ("parameters", f"Gait parameters{by}", gait_sections.parameters),
        ("angles", f"Joint angles{by}", gait_sections.angles),
        *(about_labels if column else []),  # Without a label, the findings say why.
        ("bodies", "Do the bodies fit the ids?", model_sections.bodies),
        ("identification", "Can people be identified?", model_sections.identification),
        *ending,
    ]
