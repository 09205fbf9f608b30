"""Write a file of today's format, with one of everything that can be saved, and its outputs.

Run once, when a format is released. The files then stand for those that users have: if
test_formats.py fails later, mend the library, and do not run this again.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import gaitstyle as gs
from gaitstyle import preprocessing as pre
from gaitstyle.persistence.archive import FORMAT

# Few joints and frames keep the file small.
LEGS = gs.JOINTS[8:]
FEW = ("left_knee", "left_ankle", "right_ankle")


def make_study(recordings, people):
    with tempfile.TemporaryDirectory() as folder:
        for recording, person in zip(recordings, people["person"], strict=False):
            gs.write(recording, Path(folder, f"{person}.trc"))
        Path(folder, "empty.c3d").touch()
        return gs.load_study(folder, people[:3], preprocessor=gs.GaitPreprocessor(10))


def film(cycle):
    """Return the cycle that a side view of the legs gives, with its evidence."""
    walk = gs.synthesis.unroll(cycle, 2.6, 15)
    image = walk.replace(positions=walk.positions[..., [0, 2]] * [0.3, -0.3] + 500, unit="px")
    (seen,) = gs.GaitPreprocessor(10).fit_transform([image.select(LEGS)])
    return seen.select([*FEW, "right_knee"])


def make_things():
    """Fit everything to simulated walkers."""
    walkers, people = gs.datasets.make_walkers(10, n_walks=2)
    cycles = [cycle.select(FEW).resample(10) for cycle in walkers]
    views = [cycle.project(40, 10) for cycle in cycles]
    recordings = [gs.synthesis.unroll(cycle, 2.6, 15).select(LEGS) for cycle in walkers[:4:2]]
    sex, ids = people["sex"], people["person"]
    model = gs.EigenwalkerModel().fit(cycles, ids)
    published = gs.EigenwalkerModel(noise_variance=72).fit(cycles[::2])
    clips = [film(cycle) for cycle in walkers[:4]]
    legs = [walker.select(LEGS) for walker in walkers]
    norm = gs.NormativeModel("speed").fit(legs[2:], groups=ids[2:])
    return {
        "norm": norm,
        "deviation": norm.explain(legs[0]),
        "comparison": gs.evaluation.compare_groups(cycles, sex, ids, curves="trajectories"),
        "recording": recordings[0],
        "clips": clips[:1],
        "on clips": [gs.GaitIdentifier().fit(clips[1:3], ids[1:3])],
        "cycles": cycles[:2],
        "views": views[1:4:2],
        "study": make_study(recordings, people[::2]),
        "steps": [
            *(pre.ConfidenceMasker(0.3), pre.JointMapper(), pre.SwapRepairer(), pre.GapFiller(0.1)),
            *(pre.LowPassFilter(5), pre.Orienter(), pre.CycleExtractor(10), pre.TimeNormalizer(10)),
            *(pre.SeamCorrector(), pre.StrayMasker(), gs.GaitPreprocessor.davis_gao()),
        ],
        "on cycles": [
            gs.threemode.FourierFeatures(1).fit(cycles),
            gs.ThreeModePCA().fit(cycles, sex),
            gs.ExpressiveClassifier().fit(cycles, sex, groups=ids),
            gs.ExpressiveRegressor().fit(cycles, people["speed"], groups=ids),
            make_pipeline(
                pre.TibiaNormalizer(),
                pre.Projector(),
                gs.ExpressiveClassifier(modal_fit=0.75, solver="gradient", shrinkage=0),
            ).fit(cycles, sex),
        ],
        "measures": gs.measures.measures_of(legs[0]),
        "walkers": walkers[:2],
        "on walkers": [
            gs.ExpressiveRegressor(features=gs.GaitFeatures(["knee_flexion", "speed"])).fit(
                walkers, people["age"], groups=ids
            )
        ],
        "on views": [
            gs.GaitIdentifier(model).fit(views[:4:2], ids[:4:2]),
            gs.GaitIdentifier(published, matching="euclidean").fit(
                views[:6:2], ids[:6:2], views=(40, 10)
            ),
            gs.eigenwalker.Reconstructor(published).fit(views),
        ],
    }


def outputs(things):
    """Return some numbers from each thing, as plain lists."""
    found = {
        "recording": things["recording"].positions,
        "study": [cycle.positions for cycle in things["study"].cycles],
        "ages": things["study"].labels["age"],
    }
    found["signatures"] = things["on views"][0].model.transform(things["cycles"])
    if things["study"][0].measures:  # since format 3
        found["parameters"] = things["study"].parameters[["speed", "stance"]]
        found["knees"] = things["study"].angles["left_knee_flexion"]
    if "clips" in things:  # since format 2
        found["familiarity"] = things["on cycles"][2].familiarity(
            [cycle.replace(positions=cycle.positions + 40) for cycle in things["cycles"]]
        )
    if "norm" in things:  # since format 3
        found["percentiles"] = things["norm"].percentile(things["walkers"])
        found["deviation"] = things["deviation"].to_frame()["z"]
        found["comparison"] = things["comparison"].to_frame()["difference"]
    for inputs in ("cycles", "views", "clips", "walkers"):
        for i, estimator in enumerate(things.get(f"on {inputs}", [])):
            names = ("decision_function", "predict", "transform")
            method = getattr(estimator, next(name for name in names if hasattr(estimator, name)))
            rows = [getattr(row, "positions", row) for row in method(things[inputs])]
            found[f"{type(estimator).__name__} {i} on {inputs}"] = rows
    return {name: np.ravel(values)[:12].tolist() for name, values in found.items()}


def main(folder):
    things = make_things()
    gs.save(things, folder / f"format_{FORMAT}.gait")
    (folder / f"format_{FORMAT}.json").write_text(json.dumps(outputs(things), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
