"""Styles adjusted for covariates: real walkers, with real and with made-up labels."""

import numpy as np
import pandas as pd
from accuracy_statistics import walks_by_person
from accuracy_style import percent, schreiber
from common import kinect, print_table

import gaitstyle as gs
from gaitstyle.core import body_size, stack_cycles
from gaitstyle.evaluation import evaluate_style

N_STUDIES, N_WITH_EFFECT, N_PEOPLE = 200, 30, 24
COVARIATE_MM = 15  # How far a standard deviation of the made-up covariate moves each joint.
STYLE_MM = 15
# Fixed settings let the three-mode method fit all shuffles at once.
METHODS = {"discriminant": {}, "three-mode": {"modal_fit": 0.9, "shrinkage": 0.5}}
DESIGNS = [(kind, where) for kind in ("classes", "grades") for where in ("between", "within")]


def real_tasks():
    study = kinect()
    people, positions = study.labels["person"], stack_cycles(study).positions
    size = pd.Series(body_size(positions.mean(axis=1))).groupby(people).transform("mean")
    yield "Kinect, tall or short", (study, size > size.median()), {"size": size}
    # A style of half the people, more of them tall: the left wrist swings 30 mm further out.
    noise = np.random.default_rng(0).normal(0, 2 * size.std(), people.nunique())
    leaning = size + noise[pd.factorize(people)[0]]
    has_style = (leaning > leaning.median()).to_numpy()
    wave = np.sin(2 * np.pi * np.arange(positions.shape[1]) / positions.shape[1])
    positions[:, :, gs.JOINTS.index("left_wrist"), 1] += 30 * np.outer(has_style, wave)
    yield "Kinect, a planted style", (positions, has_style, people), {"size": size}
    yield "Kinect, sex", (study, "sex"), {"size": size}

    cycles, table = schreiber()
    tall = table["height"] > table["height"].median()
    yield "Schreiber, tall or short", (cycles, tall, table["person"]), table[["height"]]
    speed = [gs.measures.measures_of(cycle).parameters["speed"] for cycle in cycles]
    yield "Schreiber, fast or normal", (cycles, table["fast"], table["person"]), {"speed": speed}


def real_labels():
    rows = []
    for name, task, covariates in real_tasks():
        result = evaluate_style(*task, covariates=covariates)
        papers = gs.ExpressiveClassifier(method="three_mode")
        other = evaluate_style(*task, covariates=covariates, estimator=papers, n_permutations=0)
        scores = [percent(result.unadjusted.score), percent(result.covariates_alone.score)]
        adjusted = f"{percent(result.score)} ({' to '.join(map(percent, result.interval))})"
        both = f"{percent(other.unadjusted.score)}, {percent(other.score)}"
        rows.append([name, *result.covariates, *scores, adjusted, f"{result.p_value:.3f}", both])
    header = ["label", "covariate", "unadjusted", "covariate alone", "adjusted", "p"]
    title = "Adjusted for a covariate: balanced accuracy on held-out people (%)"
    print_table(title, [*header, "three-mode: unadjusted, adjusted"], rows)


def confounded_study(kind, where, seed, style_mm):
    """Return real walks that a made-up covariate changes along a curve, and labels that follow it.

    Within people, the label follows how the covariate changes between two visits of two walks.
    """
    rng = np.random.default_rng(seed)
    walks = rng.choice(walks_by_person(), N_PEOPLE, replace=False)[:, :4]
    changes = rng.normal(size=(N_PEOPLE, 1)) * ([1, 1] if where == "between" else [-1, 1])
    noise = rng.normal(size=(N_PEOPLE, 1)) * ([1, 1] if where == "between" else [-1, 1])
    covariate = changes + (rng.normal(size=(N_PEOPLE, 1)) if where == "within" else 0)
    labels = changes + noise
    labels = labels if kind == "grades" else (labels > np.median(labels)).astype(int)
    covariate, labels = covariate.repeat(2), labels.repeat(2)
    straight, bent, style = rng.normal(size=(3, 1, *walks.shape[3:]))
    X = np.concatenate(walks)
    X = X + COVARIATE_MM * np.multiply.outer(covariate, straight)
    X = X + COVARIATE_MM * np.multiply.outer(np.tanh(2 * covariate), bent)
    X = X + style_mm * np.multiply.outer(labels / labels.std(), style)
    return X, labels, np.arange(N_PEOPLE).repeat(4), covariate


def evaluations(design, settings, n_studies, style_mm):
    model = gs.ExpressiveRegressor if design[0] == "grades" else gs.ExpressiveClassifier
    options = {"estimator": model(**settings), "cv": 4, "n_permutations": 39}
    for seed in range(n_studies):
        *task, covariate = confounded_study(*design, seed, style_mm)
        yield evaluate_style(*task, covariates=covariate, random_state=seed, **options)


def false_alarms():
    rows = []
    for design in DESIGNS:
        for method, settings in METHODS.items():
            null = list(evaluations(design, settings, N_STUDIES, 0))
            planted = evaluations(design, settings, N_WITH_EFFECT, STYLE_MM)
            shares = [
                [result.unadjusted.p_value <= 0.05 for result in null],
                [result.p_value <= 0.05 for result in null],
                [result.score for result in null],
                [result.p_value <= 0.05 for result in planted],
            ]
            name = "{} {} people".format(*design)
            rows.append([name, method, *(percent(np.mean(share)) for share in shares)])
    header = ["labels", "method", "p <= 0.05, unadjusted", "adjusted", "mean adjusted score"]
    title = f"Studies of {N_PEOPLE} people whose labels only follow a covariate (%)"
    print_table(title, [*header, "p <= 0.05 with a planted style"], rows)


def main():
    real_labels()
    false_alarms()


if __name__ == "__main__":
    main()
