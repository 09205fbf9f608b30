from dataclasses import replace

import pandas as pd

import gaitstyle as gs


def test_a_study_shows_some_walkers_and_groups_its_refusals(open_page):
    study = gs.datasets.make_study(10, n_walks=2)
    rows = [("<b>.trc", "unreadable", "<b>.trc is empty.")]
    rows += [(f"a/{n}.c3d", "no gait", f"{n}.c3d lasts {len(n)} s.") for n in ("Al", "Bea", "Cy")]
    rows += [("Di.c3d", "no gait", "Di.c3d shows somebody standing.")]
    refused = pd.DataFrame(rows, columns=["file", "status", "cause"])
    page = open_page(replace(study, report=pd.concat([study.report, refused]))._repr_html_())

    people = {name[:3] for name in page.locator("figcaption").all_inner_texts()}
    assert len(people) == 8
    assert "8 of 20 walks" in page.inner_text("body")
    assert page.locator("summary").all_inner_texts() == [
        "3 files left out, no gait. For example: Al.c3d lasts 2 s.",
        "1 file left out, no gait. Di.c3d shows somebody standing.",
        "1 file left out, unreadable. <b>.trc is empty.",
    ]
    page.locator("summary").first.click()
    assert "a/Al.c3d, a/Bea.c3d, a/Cy.c3d" in page.inner_text("details")
