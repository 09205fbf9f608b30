import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle import plotting

plt = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.usefixtures("offscreen_figures")


@pytest.fixture(scope="module")
def walks():
    """Simulated people, whose second walk is slower and has the left knee further forward."""
    cycles, people = gs.datasets.make_walkers(10, 2)
    for i in range(1, 20, 2):
        positions = cycles[i].positions.copy()
        positions[10:20, gs.JOINTS.index("left_knee"), 0] += 90
        cycles[i] = cycles[i].replace(positions=positions, duration=1.3 * cycles[i].duration)
    return cycles, people


@pytest.fixture(scope="module")
def comparison(walks):
    return gs.evaluation.compare_groups(walks[0], ["a", "b"] * 10, walks[1].person)


def under_bars(bars, phases):
    spans = [path.get_extents().intervalx for path in bars.get_paths()]
    return [any(start < 100 * phase < end for start, end in spans) for phase in phases]


def test_curves_are_the_means_and_bars_the_significant_phases(comparison):
    ax = plotting.plot_group_curves(comparison, "left_knee_flexion")
    means = comparison.means.query("measure == 'left_knee_flexion' and group == 'b'")
    np.testing.assert_allclose(ax.lines[1].get_ydata(), means["mean"])
    tests = comparison.tests.query("measure == 'left_knee_flexion'")
    assert 5 < tests.significant.sum() < 50
    assert under_bars(ax.collections[-1], tests.phase) == tests.significant.tolist()


def test_all_curves_get_a_panel_and_the_sides_one_scale(comparison):
    panels = plotting.plot_group_curves(comparison).figure.axes
    assert len(panels) == comparison.tests.dropna(subset="phase").measure.nunique()
    assert [ax.get_title("left") for ax in panels[2:4]] == [
        "Left knee flexion",
        "Right knee flexion",
    ]
    assert panels[2].get_ylim() == pytest.approx(panels[3].get_ylim())
    with pytest.raises(gs.GaitError, match="choose among left_hip_flexion"):
        plotting.plot_group_curves(comparison, "knee")


def test_a_dot_is_a_person_and_a_line_joins_the_conditions(comparison):
    ax = plotting.plot_group_parameters(comparison, "cadence")
    dots = ax.collections[1].get_offsets()[:, 1]
    np.testing.assert_allclose(dots, comparison.parameters.loc["b", "cadence"])
    assert len(ax.lines) == 10
    assert ax.get_xlabel() == "corrected p = 0.002"


def test_a_walk_is_drawn_over_its_norm(walks):
    result = gs.NormativeModel().fit(walks[0][2::2], groups=range(9)).explain(walks[0][1])
    ax = plotting.plot_deviation(result, "knee_flexion")
    left = result.curves.query("measure == 'left_knee_flexion'")
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[:2]], [left.norm, left.value])
    assert left.outside.any()
    assert under_bars(ax.collections[1], left.phase) == left.outside.tolist()
