"""Clips for the video benchmarks: KTH's real passes, and 3-D cycles before a simulated phone."""

import numpy as np
import pandas as pd
from common import data_folder

import gaitstyle as gs
from gaitstyle.core import fourier_coefficients, fourier_series

IMAGE_SIZE = (1920, 1080)
STANCE = slice(5, 22)  # of 50 frames from the left strike: the foot is flat on the floor


def kth_clips():
    """Return KTH's table of passes, and a recording of MediaPipe's keypoints for each row."""
    labels = pd.read_csv(data_folder() / "kth" / "labels.csv")
    with np.load(data_folder() / "kth" / "keypoints.npz") as packed:
        names = packed["names"].tolist()
        tracks = {trial: packed[trial].astype(float) for trial in labels.trial}
    return labels, [
        gs.Recording(track[..., :2], names, 25, "px", np.nan_to_num(track[..., 2]), source=trial)
        for trial, track in tracks.items()
    ]


def film(cycle, rng, n_frames=100, rate=30, noise=3.0):
    """Walk a 3-D cycle along a line, past a fixed 1920 x 1080 phone camera 4 to 6 m away.

    Direction, starting phase, focal length, the camera's height and its aim are drawn at random.
    Return the clip, the azimuth in degrees from which its middle is seen, and the camera.
    """
    ankle = cycle.resample(50).point("left_ankle")[STANCE, 0]
    speed = -np.polyfit(np.arange(len(ankle)) * cycle.duration / 50, ankle, 1)[0]
    times = (np.arange(n_frames) - (n_frames - 1) / 2) / rate
    series = fourier_coefficients(cycle.positions, (cycle.n_frames - 1) // 2)
    points = fourier_series(series, times / cycle.duration + rng.uniform())
    points[..., 0] += speed * times[:, None]
    points[..., 2] -= points[..., 2].min()

    azimuth, distance = rng.uniform(-np.pi, np.pi), rng.uniform(4000, 6000)
    place = [distance * np.cos(azimuth), distance * np.sin(azimuth), rng.uniform(1000, 1700)]
    ahead = np.array([0, 0, 900]) + rng.normal(0, [300, 300, 150]) - place
    ahead /= np.linalg.norm(ahead)
    right = np.cross(ahead, [0, 0, 1])
    right /= np.linalg.norm(right)
    seen = (points - place) @ np.transpose([right, np.cross(ahead, right), ahead])
    lens, centre = rng.uniform(1300, 1700), np.divide(IMAGE_SIZE, 2)
    image = lens * seen[..., :2] / seen[..., 2:] + centre
    image += rng.normal(0, noise, image.shape)
    camera = {"focal_length": lens, "centre": centre, "tilt": np.degrees(np.arcsin(-ahead[2]))}
    return gs.Recording(image, cycle.names, rate, "px"), np.degrees(azimuth), camera
