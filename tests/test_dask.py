"""The parallel calls give a serial run's results on a real Dask cluster, on loopback."""

import joblib
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import gaitstyle as gs

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def both_ways(client):
    """Run a call serially, then on the cluster, and check that the workers did the work."""

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def run(call, *arguments, **options):
        serial, before = call(*arguments, **options), tasks_done()
        with joblib.parallel_config(backend="dask"):
            parallel = call(*arguments, **options, n_jobs=-1)
        assert tasks_done() > before
        return serial, parallel

    return run


@pytest.fixture(scope="module")
def walkers():
    return gs.datasets.make_walkers(12, n_walks=2)


def test_load_study(both_ways, walkers, tmp_path, monkeypatch):
    cycles, people = walkers
    monkeypatch.chdir(tmp_path)  # The workers stay where they started.
    for cycle, row in zip(cycles[:8], people.itertuples(), strict=False):
        gs.write(gs.synthesis.unroll(cycle, 3, 30), f"{row.person}_{row.walk}.trc")
    (tmp_path / "P01_3.c3d").touch()
    serial, parallel = both_ways(gs.load_study, ".", people)
    assert len(serial) == 8
    assert_frame_equal(parallel.report, serial.report)
    assert_frame_equal(parallel.labels, serial.labels)
    np.testing.assert_array_equal(*([c.positions for c in s.cycles] for s in (serial, parallel)))


def test_videos_and_their_cache(both_ways, walkers, tmp_path, monkeypatch):
    av = pytest.importorskip("av")
    monkeypatch.chdir(tmp_path)
    walks = [gs.synthesis.unroll(cycle, 3, 20) for cycle in walkers.cycles[:4:2]]
    keypoints = [walk.positions[..., [0, 2]] * [0.03, -0.03] + [30, 70] for walk in walks]
    for i, name in ((0, "P01_1"), (1, "P02_1"), (1, "P02_copy")):
        with av.open(f"{name}.avi", "w") as video:
            stream = video.add_stream("rawvideo", 20, width=240, height=96, pix_fmt="bgr24")
            for frame in range(walks[i].n_frames):
                image = np.full((96, 240, 3), [i, frame, 0], np.uint8)
                video.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))

    def look_up(image):
        walk, frame, _ = image[0, 0]
        return keypoints[walk][frame]

    def load(n_jobs=None):
        options = {"pose": look_up, "keypoints": walks[0].names, "cache": f"kept{n_jobs}"}
        return gs.load_study(".", n_jobs=n_jobs, **options)

    serial, parallel = both_ways(load)
    assert serial.report["cause"].tolist() == ["", "", "A duplicate of P02_1.avi."]
    assert_frame_equal(parallel.report, serial.report)
    np.testing.assert_array_equal(*([c.positions for c in s.cycles] for s in (serial, parallel)))
    kept = [{entry.name for entry in (tmp_path / f"kept{n}").iterdir()} for n in (None, -1)]
    assert kept[0] == kept[1] and len(kept[0]) == 2


def test_style_evaluation(both_ways, walkers):
    cycles, people = walkers
    serial, parallel = both_ways(
        gs.evaluation.evaluate_style,
        cycles,
        people["sex"],
        people["person"],
        cv=3,
        n_permutations=9,
    )
    assert_frame_equal(parallel.predictions, serial.predictions)
    np.testing.assert_array_equal(parallel.null_scores, serial.null_scores)


def test_style_over_views(both_ways, walkers):
    cycles, people = walkers
    arguments = cycles, people["sex"], people["person"]
    assert_frame_equal(
        *both_ways(gs.evaluation.accuracy_by_view, *arguments, azimuths=(0, 90), cv=3)
    )


def test_identification(both_ways, walkers):
    cycles, people = walkers
    serial, parallel = both_ways(
        gs.evaluation.identification,
        cycles,
        people["person"],
        camera=gs.evaluation.Camera(noise=40),
    )
    assert_frame_equal(parallel.roc, serial.roc)
    assert_frame_equal(parallel.rank_curve, serial.rank_curve)


def test_identity_over_views(both_ways, walkers):
    serial, parallel = both_ways(
        gs.evaluation.zhang_troje, walkers.cycles[::2], azimuths=(0, 45, 90), elevations=(0, 30)
    )
    np.testing.assert_array_equal(parallel.rates, serial.rates)
