"""The clustered methods with one departure from the papers undone, or one setting changed."""

from dataclasses import astuple

import numpy as np
from scores import Array
from variants import Method, variant

from kcfa_fast.reference._kernels.methods.clustered.clustered import ClusteredFiller, Views
from kcfa_fast.reference._kernels.methods.clustered.clustering import Training

FAR = 1e4  # as good as infinite, for a penalty or a ridge


class _Unlevelled(Views):
    def level(self, plane: Array, centres: Array) -> Array:
        return np.zeros((len(centres), 1))


class KeepsMeans(ClusteredFiller):
    def split_target(self, target: int) -> Views | None:
        views = super().split_target(target)
        return views and _Unlevelled(*astuple(views))


class ChoosesNearest(ClusteredFiller):
    def train(self, views: Views) -> Training:
        training = super().train(views)
        training.criterion = lambda members: -training.kernel[-1, members].max()
        return training


class InheritsConfidence(ClusteredFiller):
    def fill_target(self, target: int) -> int:
        super().fill_target(target)
        return int(self.mean_confidence(np.array([target]))[0])


class JudgesWholePatches(ClusteredFiller):
    def correlate(self, views: Views) -> tuple[Array, Array]:
        estimate, criterion = super().correlate(views)
        return estimate, np.full_like(criterion, criterion.mean())


def _shared(method: str) -> dict[str, Method]:
    return {
        "as shipped": variant(method),
        "equal weights on all known pixels under 5 away": variant(method, falloff=FAR, support=int(FAR)),
        "whole training patches first": variant(method, missing_penalty=FAR),
        "no preference for nearby patches": variant(method, spatial_penalty=0),
        "126 x 126 window": variant(method, radius=63),
        "one cluster": variant(method, clusters=1),
        "no reassignment": variant(method, rounds=0),
        "three rounds of reassignment": variant(method, rounds=3),
    }


ABLATIONS = {
    "kcfa": _shared("kcfa")
    | {
        "255 training patches": variant("kcfa", samples=256),
        "patch means kept": variant("kcfa", KeepsMeans),
        "the cluster of the nearest patch": variant("kcfa", ChoosesNearest),
        "Criminisi's confidence": variant("kcfa", InheritsConfidence),
    },
    "kcca": _shared("kcca")
    | {
        "63 training patches": variant("kcca", samples=64),
        "the chosen cluster alone": variant("kcca", other_cluster_ridge=FAR),
        "one criterion for a whole patch": variant("kcca", JudgesWholePatches),
    },
}
