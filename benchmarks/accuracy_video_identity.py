"""Identification from video: KTH's real clips, and Kinect walks before a simulated phone."""

from collections import defaultdict

import numpy as np
import pandas as pd
from common import kinect, print_table
from filming import film, kth_clips

import gaitstyle as gs
from gaitstyle.core import number_people, take

PROBES = ("same direction", "walking back", "other scenarios")
BASELINE_LIMBS = ("shoulder elbow", "elbow wrist", "shoulder hip", "hip knee", "knee ankle")
STRONG = np.log(1000)
BANDS = {"under 0.1": 0.1, "0.1 to 1": 1, "1 to 10": 10, "10 to 100": 100, "over 100": np.inf}


def cycles_of(clips):
    """Return a cycle for each clip, or None if it is refused."""
    return [gs.GaitPreprocessor().analyze(clip).cycle for clip in clips]


def kth_galleries(labels):
    """Yield which passes are enrolled, and which are the probes of each kind."""
    for scenario, walk in ((s, w) for s in ("d1", "d4") for w in (1, 2, 3, 4)):
        video = labels.scenario == scenario
        enrolled = video & (labels.walk == walk)
        same = labels.direction == labels.person.map(labels[enrolled].set_index("person").direction)
        yield enrolled, {PROBES[0]: video & same & ~enrolled, PROBES[1]: video & ~same}
    yield labels.scenario == "d1", {PROBES[2]: labels.scenario != "d1"}


def kth_trials(labels, cycles, scorer, tested=True):
    """Return a row a probe: its kind, the best score, whether it is right, and all the scores."""
    kept, people, rows = pd.notna(pd.Series(cycles)), labels.person.to_numpy(), []
    for enrolled, kinds in kth_galleries(labels):
        gallery = np.flatnonzero(enrolled & kept)
        score = scorer(take(cycles, gallery), people[gallery])
        for kind, probes in kinds.items():
            rows += [(kind, -np.inf, False, None, None)] * (probes & tested & ~kept).sum()
            probes = np.flatnonzero(probes & tested & kept)
            for person, scores in zip(people[probes], score(take(cycles, probes)), strict=True):
                own = np.unique(people[gallery]) == person
                rows.append((kind, scores.max(), own[scores.argmax()], scores[own], scores[~own]))
    return pd.DataFrame(rows, columns=["kind", "best", "right", "own", "others"])


def with_model(model):
    return lambda cycles, ids: gs.GaitIdentifier(model).fit(cycles, ids).decision_function


def learned_trials(labels, cycles, n_folds=5):
    """Probe each fold of people under a model of the other people's clips."""
    people, trials = number_people(labels.person.to_numpy()), []
    for fold in range(n_folds):
        tested = people % n_folds == fold
        rows = np.flatnonzero(~tested & pd.notna(pd.Series(cycles)))
        model = gs.EigenwalkerModel().fit(take(cycles, rows), people[rows])
        trials.append(kth_trials(labels, cycles, with_model(model), tested))
    return pd.concat(trials)


def limb_ratios(clip, cycle):
    """Return five median limb lengths over the walker's height, and the stride time."""
    ankles = (clip.point("left_ankle") + clip.point("right_ankle")) / 2
    height = np.linalg.norm(clip.point("nose") - ankles, axis=1)
    lengths = defaultdict(list)
    for side in ("left", "right"):
        for limb in BASELINE_LIMBS:
            start, end = (clip.point(f"{side}_{joint}") for joint in limb.split())
            lengths[limb].append(np.linalg.norm(start - end, axis=1) / height)
    return [*map(np.nanmedian, lengths.values()), cycle.duration]


def baseline_trials(labels, clips, cycles):
    """Match standardised limb ratios to the nearest enrolled pass."""
    rows = [cycle and limb_ratios(clip, cycle) for clip, cycle in zip(clips, cycles, strict=True)]
    spread = np.std([row for row in rows if row], axis=0)

    def scorer(gallery, ids):
        def score(probes):
            distances = np.linalg.norm((np.array(probes)[:, None] - gallery) / spread, axis=2)
            return -pd.DataFrame(distances.T).groupby(ids).min().to_numpy().T

        return score

    return kth_trials(labels, rows, scorer)


def real_odds(trials):
    """Return for each band of odds how much more often it holds a true pair than a false one."""
    edges = [-np.inf, *np.log(list(BANDS.values()))]
    own, others = (np.concatenate([*trials[pairs].dropna()]) for pairs in ("own", "others"))
    counts = zip(np.histogram(own, edges)[0], np.histogram(others, edges)[0], strict=True)
    return [f"{a / b * len(others) / len(own):.3g}" if b else f"{a} true only" for a, b in counts]


def kth():
    labels, clips = kth_clips()
    cycles = cycles_of(clips)
    results = {
        "learned from 12 other people's clips": learned_trials(labels, cycles),
        "pretrained": kth_trials(labels, cycles, with_model(gs.EigenwalkerModel.pretrained())),
        "no model (the pretrained one with feet)": kth_trials(labels, cycles, with_model(None)),
        "five limb ratios and stride time": baseline_trials(labels, clips, cycles),
    }
    rows = []
    for name, trials in results.items():
        rates, strong = trials.groupby("kind").right.mean(), trials.right[trials.best > STRONG]
        odds = f"{strong.mean():.0%} of {len(strong)}" if len(strong) else ""
        rows.append([name, *(f"{rates[kind]:.0%}" for kind in PROBES), odds])
    header = ["model", *PROBES, "right, of best scores above 1000:1"]
    print_table("Rank 1 among 15 KTH people", header, rows)
    rows = [
        [name, kind, *real_odds(part)]
        for name, trials in list(results.items())[:2]
        for kind, part in trials.groupby("kind", sort=False)
    ]
    print_table("The real odds, by those that a score claims", ["model", "probes", *BANDS], rows)


def phone():
    """Film three walks of each Kinect person; test two galleries of 40, with the rest to train."""
    study, rng = kinect(), np.random.default_rng(0)
    everybody = number_people(study.labels["person"].to_numpy())
    walks = pd.Series(everybody).groupby(everybody).cumcount().to_numpy()
    rows = np.flatnonzero(walks < 3)
    people, walks = everybody[rows], walks[rows]
    clips, azimuths, _ = zip(*(film(study.cycles[row], rng) for row in rows), strict=True)
    cycles = cycles_of(clips)
    kept = pd.notna(pd.Series(cycles)).to_numpy()

    def chosen(mask):
        return take(cycles, np.flatnonzero(mask & kept)), people[mask & kept]

    rates, covered = defaultdict(list), defaultdict(list)
    for fold in (0, 1):
        gallery, others = people // 40 == fold, np.flatnonzero(everybody // 40 != fold)
        in_3d = take(study.cycles, others), everybody[others]
        models = {
            "other people's 3-D walks": gs.EigenwalkerModel().fit(*in_3d),
            "other people's clips": gs.EigenwalkerModel().fit(*chosen(~gallery)),
            "pretrained": gs.EigenwalkerModel.pretrained(),
        }
        for name, model in models.items():
            for turn in range(3):
                identifier = gs.GaitIdentifier(model).fit(*chosen(gallery & (walks == turn)))
                probes = gallery & (walks != turn)
                rates[name].append(identifier.score(*chosen(probes)) * kept[probes].mean())
            fit = model.fit_views(chosen(gallery)[0])
            misses = (fit.azimuth - np.compress(gallery & kept, azimuths) + 180) % 360 - 180
            covered[name] += list(np.abs(misses) < 1.96 * fit.azimuth_error)
    table = [
        [name, f"{np.mean(rates[name]):.0%}", f"{np.mean(covered[name]):.0%}"] for name in rates
    ]
    header = ["model", "rank 1", "azimuths within their 95% interval"]
    print_table("Simulated phone, Kinect galleries of 40", header, table)


def main():
    kth()
    phone()


if __name__ == "__main__":
    main()
