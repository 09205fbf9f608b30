"""Videos of a dot whose place is known, and real ones against keypoints made with OpenCV."""

import shutil
import subprocess
import sys
from fractions import Fraction
from functools import partial

import imageio_ffmpeg
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gaitstyle as gs
from gaitstyle.core import InputError, ReadError
from gaitstyle.io.video import cache
from gaitstyle.study.entries import Entry

av = pytest.importorskip("av")

WIDTH, HEIGHT = 240, 96
SPEED = 100  # pixels a second


def ffmpeg(*arguments):
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments], check=True)


def film(path, times, rate=30, y=20):
    """Write a red dot that is at x = 20 + SPEED * time."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream(
            "libx264", rate, {"crf": "5"}, width=WIDTH, height=HEIGHT, time_base=Fraction(1, 30_000)
        )
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        for time in times:
            image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
            image[..., 0] = 255 * np.exp(
                -((columns - 20 - SPEED * time) ** 2 + (rows - y) ** 2) / 40
            )
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = round(30_000 * time), Fraction(1, 30_000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def red_dot(image):
    """The middle of the dot, and a point below it."""
    weights = np.maximum(image[..., 0] - 30.0, 0)
    y, x = (np.average(axis, weights=weights) for axis in np.indices(weights.shape))
    return np.array([[x, y], [x, y + 150]])


@pytest.fixture
def video(tmp_path):
    return film(tmp_path / "walk.mp4", np.arange(30) / 30)


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv"])
@pytest.mark.parametrize("rate", [25, Fraction(30_000, 1001), 60])
def test_the_rate_and_the_size_are_the_files(tmp_path, suffix, rate):
    times = np.arange(40) / float(rate)
    recording = gs.read(film(tmp_path / f"a{suffix}", times, rate), pose=red_dot, default_rate=9)
    assert recording.rate == pytest.approx(float(rate), rel=1e-4)
    assert (recording.unit, recording.image_size) == ("px", (WIDTH, HEIGHT))
    assert_allclose(recording.positions[:, 0, 0], 20 + SPEED * times, atol=0.3)


def test_a_variable_rate_is_made_even_and_a_pause_is_a_gap(tmp_path):
    jitter = np.random.default_rng(0).uniform(-0.004, 0.004, 25)
    steps = [0, *(1 / 30 + jitter), *[1 / 15] * 8, 0.3, *[1 / 30] * 5]
    times = np.cumsum(steps)
    recording = gs.read(film(tmp_path / "phone.mp4", times), pose=red_dot)
    x = recording.positions[:, 0, 0]
    assert recording.rate == pytest.approx(30, abs=0.5)
    assert recording.times[-1] == pytest.approx(times[-1], abs=1 / 30)
    assert_allclose(x[np.isfinite(x)], 20 + SPEED * recording.times[np.isfinite(x)], atol=0.5)
    assert np.isnan(x).sum() in (8, 9)


@pytest.mark.parametrize("turn", ["0", "90", "180", "-90"])
@pytest.mark.parametrize("mirror", [[], ["-display_hflip"]])
def test_a_turned_video_is_read_as_ffmpeg_shows_it(video, tmp_path, turn, mirror):
    tagged, shown = tmp_path / "tagged.mov", tmp_path / "shown.mp4"
    ffmpeg("-display_rotation", turn, *mirror, "-i", video, "-c", "copy", tagged)
    ffmpeg("-i", tagged, "-crf", "5", shown)
    ours, theirs = (gs.read(path, pose=red_dot) for path in (tagged, shown))
    assert ours.image_size == ((HEIGHT, WIDTH) if "90" in turn else (WIDTH, HEIGHT))
    assert_allclose(ours.positions, theirs.positions, atol=0.3)


def test_narrow_pixels_are_made_square_and_a_title_may_be_in_any_encoding(video, tmp_path):
    squeezed = tmp_path / "100%d é.avi"
    ffmpeg(
        "-i", video, "-vf", "scale=120:96,setsar=2", "-metadata", b"title=\xe9", "-q", "2", squeezed
    )
    ours, plain = (gs.read(path, pose=red_dot) for path in (squeezed, video))
    assert_allclose(ours.positions, plain.positions, atol=1.2)


ANSWERS = {
    "one person": lambda pose: pose,
    "lists": lambda pose: pose.tolist(),
    "Ultralytics": lambda pose: np.array([pose * [0.1, 0.1, 1], pose]),
    "rtmlib": lambda pose: (pose[None, :, :2], pose[None, :, 2]),
    "fractions": lambda pose: pose / [WIDTH, HEIGHT, 1],
}


@pytest.mark.parametrize("answer", ANSWERS)
def test_what_an_estimator_may_return(video, figure, answer):
    poses = np.array([figure(i, 60, 17) - [0, 80, 0] for i in range(30)])
    nobody = [None, [], np.empty((0, 17, 3)), (np.empty(0), np.empty(0))]
    answers = iter([*nobody, *map(ANSWERS[answer], poses[4:])])
    recording = gs.read(video, pose=lambda image: next(answers))
    assert np.isnan(recording.positions[:4]).all()
    assert_allclose(recording.positions[4:], poses[4:, :, :2])
    assert (recording.names[11], recording.confidence[5, 0]) == ("left_hip", 0.9)


def test_refusals(video, save, monkeypatch):
    for content in (b"no video", video.read_bytes()[:1500]):
        with pytest.raises(ReadError, match=r"bad\.mp4: it is damaged"):
            gs.read(save("bad.mp4", content), pose=red_dot)
    with pytest.raises(ReadError, match="nobody"):
        gs.read(video, pose=lambda image: None)
    with pytest.raises(ReadError, match="pose= must return"):
        gs.read(video, pose=lambda image: [1, 2, 3])
    with pytest.raises(InputError, match="pose must be"):
        gs.read(video, pose="rtmlib")
    monkeypatch.setitem(sys.modules, "mediapipe.python.solutions.pose", None)
    monkeypatch.setitem(sys.modules, "av", None)
    for pose in (None, red_dot):
        with pytest.raises(ReadError, match=r'pip install "gaitstyle\[pose\]"'):
            gs.read(video, pose=pose)
    assert 'pip install "gaitstyle[pose]"' in str(gs.load_study(video.parent, n_jobs=1))


def test_kept_keypoints_spare_the_estimator_and_are_never_stale(video, tmp_path):
    calls, weights = [], np.zeros(2)

    def estimate(image, lowest=0):
        calls.append(1)
        return red_dot(image) + weights

    def n_calls(path=video, pose=estimate):
        calls.clear()
        recording = gs.read(path, pose=pose, cache=tmp_path / "kept")
        count = len(calls)
        assert_array_equal(recording.positions, gs.read(path, pose=pose).positions)
        return count

    gs.read(video, pose=estimate)
    assert list(tmp_path.iterdir()) == [video]
    assert [n_calls(), n_calls(), n_calls(shutil.copy(video, tmp_path / "b.mp4"))] == [30, 10, 10]
    weights += 1
    assert [n_calls(), n_calls()] == [30, 10]
    # These differ from it in nothing that the first frames show.
    assert n_calls(pose=lambda image: estimate(image)) == 30
    assert [n_calls(pose=partial(estimate, lowest=i)) for i in (1, 2, 1)] == [30, 30, 10]
    film(video, np.arange(31) / 30)
    assert n_calls() == 31
    for entry in (tmp_path / "kept").iterdir():
        entry.write_bytes(entry.read_bytes()[:200])
    assert [n_calls(), n_calls()] == [31, 10]
    assert gs.io.find_recordings(tmp_path) == []


def test_two_writers_of_one_entry_leave_it_whole(video, tmp_path, monkeypatch):
    monkeypatch.setattr("gaitstyle.core.files._open_unnamed", lambda folder: None)  # as on macOS
    read, savez = partial(gs.read, video, pose=red_dot, cache=tmp_path / "kept"), np.savez

    def save_after_another(file, **arrays):
        monkeypatch.setattr(np, "savez", savez)
        read()
        savez(file, **arrays)

    monkeypatch.setattr(np, "savez", save_after_another)
    assert read().n_frames == 30
    [entry] = (tmp_path / "kept").iterdir()
    assert len(cache.load(entry).times) == 30


def test_only_several_videos_for_mediapipe_get_workers_unasked(video, monkeypatch):
    asked = []

    def analyze(walks, preprocessor, n_jobs, progress):
        asked.append(n_jobs)
        return [Entry(file, status="no gait") for file in walks]

    monkeypatch.setattr("gaitstyle.study.loading.analyze_walks", analyze)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    load = partial(gs.load_study, video.parent)
    load()
    shutil.copy(video, video.with_name("other.mp4"))
    load(), load(pose=red_dot), load(n_jobs=1)
    with joblib.parallel_config(n_jobs=1):
        load()
    assert asked == [None, 2, None, 1, None]


def test_reference_videos_are_read_only_when_asked_for(video, save, tmp_path):
    walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 30)
    save("camera.json", '{"lens": "wide"}')
    load = partial(gs.load_study, tmp_path, pose=red_dot, progress=False)
    assert "walk.mp4" in load().report["file"].tolist()
    gs.write(walk, tmp_path / "walk.trc")
    study = load(pose=lambda image: pytest.fail("a video was read"))
    assert study.report["file"].tolist() == ["camera.json", "walk.trc"]
    assert 'pattern="*.mp4"' in str(study)
    assert load(pattern="*.mp4").report["file"].tolist() == ["walk.mp4"]


def test_mediapipe_finds_the_keypoints_of_a_real_video_once(data, tmp_path, monkeypatch):
    pytest.importorskip("mediapipe", exc_type=ImportError)
    path = data / "kth/videos/person09_walking_d4_uncomp.avi"
    recording = gs.read(path, cache=tmp_path)
    passes = pd.read_csv(data / "kth/labels.csv").query("person == 'P09' and scenario == 'd4'")
    with np.load(data / "kth/keypoints.npz") as stored:
        assert recording.names == tuple(stored["names"])
        for row in passes.itertuples():
            frames = slice(row.first_frame - 1, row.first_frame - 1 + row.frames)
            assert_allclose(recording.positions[frames], stored[row.trial][..., :2], atol=1)
    assert (len(passes), recording.rate, recording.image_size) == (4, 25, (160, 120))
    monkeypatch.setitem(sys.modules, "av", None)
    assert_array_equal(gs.read(path, cache=tmp_path).positions, recording.positions)
