import io

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import gaitstyle as gs
from gaitstyle import evaluation, perception, plotting

plt = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.usefixtures("offscreen_figures")

# To matplotlib, a broken formula and a label to leave out of legends.
CLASSES = {"F": r"$\oops$", "M": "_men"}


@pytest.fixture(scope="module")
def sources():
    """What each figure draws, by the figure's name."""
    cycles, people = gs.synthesis.make_walkers(16, 2)
    sex = people.sex.map(CLASSES)
    model = gs.ExpressiveClassifier().fit(cycles, sex, groups=people.person)
    identity = evaluation.identification(cycles, people.person)
    votes = pd.DataFrame(np.random.default_rng(0).choice([*CLASSES.values()], (6, 5)))
    walk = gs.synthesis.unroll(cycles[0], 3, 30)
    comparison = evaluation.compare_groups(cycles, sex, people.person, n_permutations=99)
    return {
        "plot_deviation": gs.NormativeModel().fit(cycles, groups=people.person).explain(cycles[0]),
        "plot_angles": gs.datasets.make_study(4),
        "plot_group_curves": comparison,
        "plot_group_parameters": comparison,
        "plot_poses": cycles[0],
        "plot_recording": gs.synthesis.unroll(cycles[0], 8, 50).replace(source=CLASSES["F"]),
        "plot_fit": walk.replace(positions=walk.positions[..., [0, 2]] * [0.3, -0.3], unit="px"),
        "plot_weights": model,
        "plot_body_weights": model,
        "plot_contributions": evaluation.explain_walker(model, cycles[0]),
        "plot_scores": evaluation.davis_gao_protocol(cycles[::2], sex[::2], modal_fits=[0.75]),
        "plot_confusion": evaluation.evaluate_style(cycles, sex, people.person, n_permutations=0),
        "plot_consistency": perception.perceived_labels(votes.rename_axis("walker")),
        "plot_spectrum": gs.EigenwalkerModel().fit(cycles),
        "plot_view_map": evaluation.zhang_troje(
            cycles[::2], azimuths=[0, 45, 90], elevations=[0, 30]
        ),
        "plot_rank_curve": identity,
        "plot_roc": identity,
    }


FIGURES = [name for name in plotting.__all__ if name.startswith("plot_")]


def heights(bars):
    return [bar.get_height() for bar in bars]


def legend(ax):
    return [entry.get_text().replace("\n", " ") for entry in ax.get_legend().get_texts()]


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_draws_on_the_given_axes_and_shows_on_black(sources, name):
    with plt.style.context("dark_background"):
        figure, (ax, other) = plt.subplots(1, 2)
        assert getattr(plotting, name)(sources[name], ax=ax) is ax
        figure.savefig(io.BytesIO(), dpi=30)
    assert ax.has_data()
    assert not other.has_data()
    assert plt.get_fignums() == [figure.number]
    assert all(line.get_color() not in ("k", "black") for line in ax.lines)


@pytest.mark.parametrize("name", FIGURES)
def test_the_wrong_thing_is_refused_before_a_figure_opens(name):
    with pytest.raises(gs.GaitError, match="Expected"):
        getattr(plotting, name)([1, 2])
    assert not plt.get_fignums()


def test_angles_show_each_walk_and_each_labels_mean(sources):
    study, name = sources["plot_angles"], "left_knee_flexion"
    ax = plotting.plot_angles(study, name, by="sex")
    assert legend(ax) == ["F", "M"]
    men = study.angles[name].to_numpy()[1::2]
    np.testing.assert_allclose(ax.lines[1].get_ydata(), men.mean(axis=0))
    np.testing.assert_allclose(np.array(ax.collections[1].get_segments())[..., 1], men)


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        plotting.plot_weights(gs.ExpressiveClassifier())


def test_poses_are_the_projection_and_skip_unseen_joints(sources):
    cycle = sources["plot_poses"]
    dots = plotting.plot_poses(cycle, 5, azimuth=30, elevation=10).collections[-1].get_offsets()
    shifts = dots.reshape(5, 15, 2) - cycle.project(30, 10).positions[::10]
    np.testing.assert_allclose(np.ptp(shifts, axis=1), 0, atol=1e-9)

    image = cycle.project(90).positions.copy()
    image[:, 4] = np.nan
    ax = plotting.plot_poses(cycle.replace(positions=image), 1)
    assert ax.collections[-1].get_offsets().count() == 2 * 14


def test_a_recordings_gaps_and_strides_are_marked_where_they_are(sources):
    recording = sources["plot_recording"]
    positions = recording.positions.copy()
    positions[50:54, gs.JOINTS.index("left_elbow")] = np.nan
    positions[150:200, gs.JOINTS.index("left_ankle")] = np.nan
    ax = plotting.plot_recording(recording.replace(positions=positions))
    for marks, seconds, joint in zip(
        ax.collections[-2:], [(1, 1.08), (3, 4)], ["left_elbow", "left_ankle"], strict=True
    ):
        box = marks.get_paths()[0].get_extents()
        assert box.intervalx == pytest.approx(seconds, abs=0.011)
        assert box.intervaly.mean() == pytest.approx(gs.JOINTS.index(joint))
    assert legend(ax)[0] == "stride, kept"
    assert legend(ax)[1].startswith("rejected: ")
    kept = [path.get_extents().intervalx for path in ax.collections[0].get_paths()]
    assert all(end < 3.1 or start > 3.9 for start, end in kept)


@pytest.mark.parametrize("fault", ["standing", "one frame", "unknown names", "empty"])
def test_a_refused_recording_is_drawn_with_the_cause(sources, fault):
    walk = sources["plot_recording"].replace(source="walk.trc")
    changes = {
        "standing": {"positions": walk.positions[[0] * 200]},
        "one frame": {"positions": walk.positions[:1]},
        "unknown names": {"names": [f"M{i}" for i in range(15)]},
        "empty": {"positions": walk.positions * np.nan},
    }
    recording = walk.replace(**changes[fault])
    cause = str(gs.GaitPreprocessor().analyze(recording).error)
    assert plotting.plot_recording(recording).get_title("left")[:30] == cause[:30]


def test_bars_are_the_weights_under_the_models_names(sources):
    weights = sources["plot_weights"].weights_
    ax = plotting.plot_weights(sources["plot_weights"])
    np.testing.assert_array_equal([heights(bars) for bars in ax.containers], weights.T)
    assert legend(ax) == list(weights.columns)
    assert ax.get_xticklabels()[3].get_text() == "left elbow"


def test_areas_on_the_body_are_in_proportion_and_on_the_right_side():
    table = pd.DataFrame(0.0, gs.core.DAVIS_GAO_JOINTS, ["horizontal", "vertical"])
    table.loc["left_wrist"], table.loc["right_knee"] = [1, 3], [2, 0]
    sectors = plotting.plot_body_weights(table).patches
    areas = np.array([s.r**2 * (s.theta2 - s.theta1) for s in sectors])
    np.testing.assert_allclose(areas / areas[0], [1, 3, 2, 0])
    assert sectors[0].center[0] > 0 > sectors[2].center[0]


@pytest.mark.parametrize(
    ("held_out", "column"), [(True, "held_out"), (False, "final_not_held_out")]
)
def test_scores_say_whether_they_are_held_out(sources, held_out, column):
    result = sources["plot_scores"]
    ax = plotting.plot_scores(result, held_out=held_out)
    first = result.walkers[result.walkers.target < 0]
    np.testing.assert_array_equal(ax.collections[2].get_offsets()[:, 1], first[column])
    assert ("not held out" in ax.get_ylabel()) != held_out
    assert legend(ax)[1].endswith("_men")


def test_graded_scores():
    cycles, people = gs.synthesis.make_walkers(12)
    result = evaluation.evaluate_style(cycles, people.speed, people.person, n_permutations=0)
    dots = plotting.plot_scores(result).collections[0].get_offsets()
    np.testing.assert_array_equal(dots, result.predictions[["target", "predicted"]])


def test_consistency_is_grouped_by_the_true_label(sources):
    seen = sources["plot_consistency"]
    ax = plotting.plot_consistency(seen, list("babaab"))
    assert heights(ax.containers[0]) == seen.consistency.iloc[[1, 3, 4]].tolist()
    assert legend(ax) == ["truly a", "truly b"]
    with pytest.raises(gs.GaitError, match="each of the 6 walkers"):
        plotting.plot_consistency(seen, ["a"])


def test_the_view_map_has_azimuth_across_and_elevation_up(sources):
    result = sources["plot_view_map"]
    ax = plotting.plot_view_map(result, 4)
    np.testing.assert_allclose(ax.collections[0].get_array(), 100 * result.rates[4].T)
    assert ax.collections[0].get_coordinates()[0, :, 0].tolist() == [-22.5, 22.5, 67.5, 112.5]
    assert ax.lines[0].get_xydata().tolist() == [list(result.gallery_views[4])]


def test_curves_share_axes_in_their_own_colours(sources):
    result = sources["plot_roc"]
    ax = plotting.plot_rank_curve(result, label="ours", ax=plotting.plot_rank_curve(result))
    np.testing.assert_allclose(ax.lines[1].get_ydata(), 100 * result.rank_curve.rate)
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert legend(ax)[1].startswith("ours")
    x, y = plotting.plot_roc(result).lines[0].get_data()
    assert sorted(zip(x, y, strict=True)) == sorted(
        zip(100 * result.roc.false_accept, 100 * result.roc.true_accept, strict=True)
    )


def test_the_spectrum_is_the_models(sources):
    shares = 100 * sources["plot_spectrum"].explained_variance_ratio_[:5]
    ax = plotting.plot_spectrum(sources["plot_spectrum"], 5)
    np.testing.assert_allclose(heights(ax.containers[0]), shares)
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(shares.sum())


def test_agreement_on_a_wrong_one_of_several_classes_points_down():
    votes = pd.DataFrame([list("aaaa"), list("cccc"), list("cccb")]).rename_axis("walker")
    seen = perception.perceived_labels(votes, classes=list("abc"))
    ax = plotting.plot_consistency(seen, list("ABC"))
    assert [heights(bars) for bars in ax.containers] == [[1], [-1], [0.5]]
    assert ax.get_ylim()[0] < -1


def test_unknown_points_keep_their_names_and_a_first_gap_is_in_sight():
    positions = np.random.default_rng(0).normal(size=(500, 40, 3))
    positions[0] = np.nan
    ax = plotting.plot_recording(gs.Recording(positions, [f"M_{i}" for i in range(40)], 100))
    assert ax.get_yticklabels()[1].get_text() == "M_1"
    assert "30 of 40" in ax.get_ylabel()
    assert ax.get_xlim()[0] < ax.collections[-1].get_paths()[0].get_extents().x0


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("n_frames", [1, 400])
def test_a_recordings_title_keeps_to_its_panel(sources, columns, n_frames):
    walk = sources["plot_recording"]
    walk = walk.replace(positions=walk.positions[:n_frames], source="WM_" * 20 + "$x^$.trc")
    figure, panels = plt.subplots(1, columns, figsize=(14, 5), layout="constrained", squeeze=False)
    ax = plotting.plot_recording(walk, ax=panels[0, 0])
    figure.canvas.draw()
    (title,) = (text for text in ax.findobj(plt.Text) if text.get_text().startswith("WM_"))
    assert ax.bbox.width / 2 < title.get_window_extent().width <= ax.bbox.width


def test_the_rank_curves_band_closes_at_the_last_rank(sources):
    (band,) = plotting.plot_rank_curve(sources["plot_rank_curve"]).collections
    ranks, rates = band.get_paths()[0].vertices.T
    assert set(rates[ranks == ranks.max()]) == {100}
    assert rates[ranks == 1].min() < 100
