"""How many people are behind walks that come without ids? Their bodies tell."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from gaitstyle.core import Ints
from gaitstyle.eigenwalker.likelihood.evidence import align_walks, likelihood_for, plus_prior
from gaitstyle.eigenwalker.likelihood.ratios import Scorer
from gaitstyle.eigenwalker.model import EigenwalkerModel
from gaitstyle.eigenwalker.walkers import Group

# A log-likelihood ratio. At zero, a third more people are counted than there are in real walks.
_SAME_PERSON = -5.0
_SAME_PERSON_IN_CLIPS = 4.0  # about even odds, since strangers who share a setting look alike
_MOST_CLUSTERED = 300  # Any further walk joins the one of these that it is most like.


def tell_apart(model: EigenwalkerModel, walkers: Sequence[Group]) -> Ints:
    """Number the people: sets of walks are joined until they are clearly two people."""
    from scipy.cluster.hierarchy import fcluster, linkage

    walks = align_walks(model, walkers)
    if len(walks) == 1:
        return np.zeros(1, dtype=int)
    likelihood, step = likelihood_for(model, walks), ceil(len(walks) / _MOST_CLUSTERED)
    few = [likelihood.evidence(walk) for walk in walks[::step]]
    traits = np.array([np.linalg.solve(plus_prior(w.precision), w.information) for w in few])
    typical = plus_prior(np.mean([walk.precision for walk in few], axis=0))
    probes = few if step == 1 else map(likelihood.evidence, walks)
    one_group = np.zeros(len(few), dtype=int)
    rows = Scorer(traits, one_group, typical[None], likelihood.foreign).ratios(probes)
    scores = np.array(list(rows))
    pairs = (scores[::step] + scores[::step].T)[np.triu_indices(len(few), 1)] / 2
    # Clustering needs distances: the best ratio less the pair's own.
    same = _SAME_PERSON_IN_CLIPS if likelihood.tracker else _SAME_PERSON
    people = fcluster(linkage(pairs.max() - pairs, "average"), pairs.max() - same, "distance")
    return people if step == 1 else people[scores.argmax(axis=1)]
