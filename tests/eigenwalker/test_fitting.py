"""The view fit on real walkers, whose cost is far from a parabola, and on unfit probes."""

import numpy as np
import pytest

import gaitstyle as gs
from gaitstyle.core import camera_matrix, fourier_coefficients


def cost(model, probe, azimuth, elevation):
    """Eq. 8's exponent at one view, with the signature of Eq. 9."""
    camera = camera_matrix(azimuth, elevation).T
    design = (model.components_.reshape(-1, 3) @ camera).reshape(len(model.components_), -1)
    rest = (
        fourier_coefficients(probe.positions).reshape(-1, 2) - model.mean_.reshape(-1, 3) @ camera
    ).ravel()
    ridge = np.diag(model.noise_variance_ / model.explained_variance_)
    return rest @ rest - design @ rest @ np.linalg.solve(ridge + design @ design.T, design @ rest)


@pytest.mark.parametrize("other_lab", [False, True])
def test_every_real_probe_settles_in_a_minimum(kinect, other_lab):
    walkers = [kinect.cycles[i] for i in kinect.labels.drop_duplicates("person").index]
    model = gs.EigenwalkerModel(noise_variance=72).fit(walkers[:60])
    if other_lab:  # Its cost is a long, bent valley. A stated noise variance rules out a refit.
        model = gs.EigenwalkerModel.pretrained().set_params(noise_variance=20)
    rng = np.random.default_rng(0)
    probes = [w.project(rng.uniform(0, 90), rng.uniform(0, 30)) for w in walkers[60:] * 5]
    fit = model.fit_views(probes)
    for probe, a, b in zip(probes, fit.azimuth, fit.elevation, strict=True):
        around = [cost(model, probe, a + i, b + j) for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        assert cost(model, probe, a, b) < min(around)


@pytest.mark.parametrize("factor", [0.03, 0.2, 10])
def test_a_probe_in_another_unit_is_refused(factor):
    walkers = gs.datasets.make_walkers(20).cycles
    model = gs.EigenwalkerModel(noise_variance=72).fit(walkers)
    probes = [walker.project(40, 10) for walker in walkers[:3]]
    probes[1] = probes[1].replace(positions=probes[1].positions * factor)
    with pytest.raises(gs.GaitError, match=r"Sample 1 .* not in their unit"):
        model.fit_views(probes)


def test_the_angles_errors_cover_the_planted_views(kinect):
    model = gs.EigenwalkerModel().fit(kinect.cycles[:350], kinect.labels["person"][:350])
    walkers = kinect.cycles[355:]
    views = np.random.default_rng(0).uniform([-180, 0], [180, 30], (len(walkers), 2))
    fit = model.fit_views([w.project(*view) for w, view in zip(walkers, views, strict=True)])
    off = (np.column_stack([fit.azimuth, fit.elevation]) - views + 180) % 360 - 180
    in_errors = np.abs(off) / np.column_stack([fit.azimuth_error, fit.elevation_error])
    assert np.mean(in_errors < 2) > 0.85
    assert np.mean(in_errors < 0.5) < 0.7
