"""Speed and memory of the eigenwalker model, the identifier and their evaluation.

The first three tables are of real Kinect walks, the others of simulated ones. The comparison with
release 0.1.0 needs a git checkout. `--full` goes up to 100,000 people, in several minutes.
"""

import sys
from functools import partial

import numpy as np
from common import bare, in_release, kinect, peak_megabytes, print_table, seconds

import gaitstyle as gs
from gaitstyle import evaluation
from gaitstyle.eigenwalker import Reconstructor, zhang_troje


def least_squares_view(model, cycle, azimuth):
    """Fit one probe by the plain path: SciPy over the two angles, with Eq. 9 inside."""
    image = zhang_troje.fourier_representation(cycle.positions)
    prior = model.mean_, model.components_, model.explained_variance_, model.noise_variance_
    return zhang_troje.signature_and_view(image, *prior, start=(azimuth, 15))[1]


def filmed(cycles, n, rng, azimuth=(0, 90), **options):
    camera = evaluation.Camera(azimuth, **options)
    return [camera(cycles[i % len(cycles)], rng) for i in range(n)]


def everyday_seconds(fields, ids):
    """Time the calls that users wait for, in pixels from any azimuth. Release 0.1.0 runs it too."""
    cycles, camera = [gs.Cycle(*each) for each in fields], gs.evaluation.Camera(pixels=True)
    rng = np.random.default_rng(0)
    images = [camera(cycle, rng) for cycle in cycles]
    enrolled = np.unique(ids, return_index=True)[1][-40:]
    others = np.flatnonzero(~np.isin(ids, ids[enrolled]))
    model = gs.EigenwalkerModel().fit([cycles[i] for i in others], ids[others])
    identifier = gs.GaitIdentifier(model).fit([images[i] for i in enrolled], ids[enrolled])
    work = {
        "`fit_views`, all cycles": lambda: model.fit_views(images),
        "`predict`, all cycles, gallery of 40": lambda: identifier.predict(images),
        "`decision_function`, the same": lambda: identifier.decision_function(images),
        "`predict`, 20 cycles one by one": lambda: [identifier.predict([c]) for c in images[:20]],
        "`identification`": lambda: gs.evaluation.identification(cycles, ids, camera=camera),
    }
    return {name: seconds(each, 3, most=3) for name, each in work.items()}


def beside_release(cycles, ids):
    ours, theirs = (
        everyday_seconds(bare(cycles), ids),
        in_release(everyday_seconds, bare(cycles), ids),
    )
    print_table(
        f"{len(cycles)} Kinect cycles in pixels, from any azimuth",
        ["work", "s", "0.1.0 on one thread, s", "ratio"],
        [[k, f"{ours[k]:.2f}", f"{theirs[k]:.2f}", f"{theirs[k] / ours[k]:.1f}x"] for k in ours],
    )


def beside_least_squares(walkers, rng):
    """Time the published fit; the first 60 walkers make the model, and the others are probes."""
    model = gs.EigenwalkerModel(noise_variance=72).fit(walkers[:60])
    quarter, around = filmed(walkers[60:], 10_000, rng), filmed(walkers[60:], 500, rng, (0, 360))

    @gs.core.one_blas_thread()  # as suits the loop best
    def loop(probes, starts):
        return [least_squares_view(model, *each) for each in zip(probes, starts, strict=True)]

    def compared(name, probes, size):
        batches = [probes[start : start + size] for start in range(0, len(probes), size)]
        few = probes[:200]
        fit = model.fit_views(few)
        starts = fit.azimuth // 90 * 90 + 45  # From another quarter, the loop often goes astray.
        sides = lambda: [model.fit_views(batch) for batch in batches], lambda: loop(few, starts)
        # In turns, or else a slow spell of the machine falls on one side and moves the ratio.
        rounds = [[seconds(side, 0.5) for side in sides] for _ in range(20)]
        ours, peer = np.min(rounds, axis=0) / [len(probes), len(few)]
        gaps = np.column_stack([fit.azimuth, fit.elevation]) - loop(few, starts)
        agreement = np.mean(np.abs(gaps).max(axis=1) <= 0.1)
        times = f"{ours * 1e3:.3f}", f"{peer * 1e3:.2f}"
        return [name, *times, f"{peer / ours:.1f}x", f"{agreement:.1%}"]

    print_table(
        "`fit_views` in mm, beside `zhang_troje.signature_and_view`",
        ["probes", "ms each", "the loop, ms", "ratio", "within 0.1°"],
        [
            compared("10,000 from a quarter of the circle", quarter, 10_000),
            compared("500 from all round", around, 500),
            compared("one at a time, from all round", around[:200], 1),
        ],
    )


def one_by_one(cycles, ids, rng):
    """Enrol with a `partial_fit` a walk, and end with a probe, which leaves no work undone."""
    model = gs.EigenwalkerModel().fit(cycles[250:], ids[250:])
    images = filmed(cycles, 201, rng, (0, 360), pixels=True)

    def enrol(given, n):
        identifier = gs.GaitIdentifier(given)
        for image, person in zip(images[:n], ids, strict=False):
            identifier.partial_fit([image], [person])
        identifier.predict(images[-1:])

    rows = []
    for name, given in {"with a model": model, "with none, adapting": None}.items():
        few, many = (seconds(partial(enrol, given, n)) for n in (20, 200))
        peak = peak_megabytes(partial(enrol, given, 200))
        rows.append([name, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}", f"{peak:.0f}"])
    header = ["gallery", "20 calls, s", "200 calls, s", "200 over 20", "peak MB"]
    print_table("Single `partial_fit` calls, then a probe", header, rows)


def row(name, work):
    return [name, f"{seconds(work, 0.3) * 1e3:,.1f}", f"{peak_megabytes(work):,.0f}"]


def features(cycles, ids, rng):
    model = gs.EigenwalkerModel().fit(cycles[:120], ids[:120])
    gallery, names = filmed(cycles[120::2], 40, rng), ids[120::2]
    probes, video = filmed(cycles[121::2], 100, rng), filmed(cycles[121::2], 100, rng, pixels=True)
    ours = gs.GaitIdentifier(model).fit(gallery, names)
    published = gs.GaitIdentifier(model, "euclidean").fit(gallery, names)
    work = {
        "fit, 120 cycles": lambda: gs.EigenwalkerModel().fit(cycles[:120], ids[:120]),
        "transform, 200 cycles": lambda: model.transform(cycles),
        "fit_views, 100 cycles in px": lambda: model.fit_views(video),
        "Reconstructor, 100 cycles": lambda: Reconstructor(model).transform(probes),
        "enrol 40 people": lambda: gs.GaitIdentifier(model).fit(gallery, names),
        "predict, 1 probe": lambda: ours.predict(probes[:1]),
        "predict, 100 probes": lambda: ours.predict(probes),
        "predict, 100 probes, euclidean": lambda: published.predict(probes),
        "compare, 100 pairs": lambda: ours.compare(probes, probes[::-1]),
        "identification, 100 people": lambda: evaluation.identification(cycles, ids),
        "zhang_troje, 20 people": lambda: evaluation.zhang_troje(cycles[:40:2], elevations=[0]),
    }
    print_table("Features", ["work", "ms", "peak MB"], [row(*each) for each in work.items()])
    return model


def scale(model, sizes, n_probes, rng):
    rows = []
    for n in sizes:
        # Five frames hold all that the model sees, and keep the input itself small.
        spread = rng.standard_normal((n, len(model.components_))) * model.explained_variance_**0.5
        postures = (model.mean_ + spread @ model.components_).reshape(n, 5, 15, 3)
        X, ids = gs.core.fourier_series(postures, 5), np.arange(n)
        probes = gs.core.project(X[:n_probes], 30, 10)
        identifier = gs.GaitIdentifier(model)
        rows += [
            row(f"fit, {n:,} cycles", partial(gs.EigenwalkerModel().fit, X, ids // 2)),
            row(f"enrol {n:,} people in 3-D", partial(identifier.fit, X, ids)),
            row(f"{n_probes:,} probes among {n:,}", partial(identifier.predict, probes)),
        ]
    print_table("Scale", ["work", "ms", "peak MB"], rows)


def main():
    rng = np.random.default_rng(0)
    cycles, people = gs.datasets.make_walkers(100, 2)
    real, ids = list(kinect().cycles), kinect().labels["person"].to_numpy(str)
    beside_release(real, ids)
    beside_least_squares([real[i] for i in np.unique(ids, return_index=True)[1]], rng)
    one_by_one(real, ids, rng)
    model = features(cycles, people.person.to_numpy(), rng)
    scale(
        model, *(((10_000, 100_000), 1000) if "--full" in sys.argv else ((1000, 10_000), 100)), rng
    )


if __name__ == "__main__":
    main()
