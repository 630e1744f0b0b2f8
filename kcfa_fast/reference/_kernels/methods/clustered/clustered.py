"""The steps of the KCFA and KCCA methods, for one target patch at a time."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from kcfa_fast._core.constants import CERTAIN, HOLE, KNOWN, MAX_RADIUS, SUPPORT_REACH
from kcfa_fast._core.types import Array, Floats, Pixels
from kcfa_fast._kernels.arguments import ClusteredParams, FillFrontState, SourcePatches
from kcfa_fast.reference._kernels.fill_front.priority import Front
from kcfa_fast.reference._kernels.patches.gather import gather
from kcfa_fast.reference._kernels.patches.knn import SearchSpace

from .clustering import Training, kcfa_weights


@dataclass(frozen=True)
class Views:
    """A target, split into the two views, and its training patches. Offsets count from a patch's centre."""

    target: int
    known: Pixels
    weights: Array  # of the known pixels; they sum to 1
    ring: int  # how many of them, from the first, lie beside a missing pixel
    missing: Pixels
    centres: Pixels

    def level(self, plane: Floats, centres: Pixels) -> Array:
        return (gather(plane, centres, self.known) @ self.weights)[:, None]

    def x(self, plane: Floats, centres: Pixels) -> Array:
        return (gather(plane, centres, self.known) - self.level(plane, centres)) * np.sqrt(self.weights)

    def y(self, planes: Floats) -> Array:
        return np.hstack(
            [gather(p, self.centres, self.missing) - self.level(p, self.centres) for p in planes]
        )


class ClusteredFiller(Front):
    def __init__(self, front: FillFrontState, sources: SourcePatches, params: ClusteredParams) -> None:
        super().__init__(front)
        self.sources, self.params = sources, params
        self.space = SearchSpace(
            sources.component, sources.penalty, front.border, params.floor, params.spatial_penalty
        )

    def split_target(self, target: int) -> Views | None:
        """None if no known pixel is near a missing one."""
        state, side = self.state[target + self.patch], 2 * self.front.half + 1
        distance = np.ravel(ndimage.distance_transform_edt((state != HOLE).reshape(side, side)))
        known = np.flatnonzero((state == KNOWN) & (distance < SUPPORT_REACH))
        if not len(known) or HOLE not in state:
            return None
        known = known[np.argsort(distance[known], kind="stable")]
        known = known[distance[known] <= distance[known[: self.params.support][-1]]]
        weights = np.exp(-distance[known] / self.params.falloff)
        weights /= weights.sum()

        (y, x), wanted = divmod(target, self.width), self.params.samples - 1
        for radius in self.params.radius, MAX_RADIUS:
            centres = self.space.nearest(
                self.patch[known], weights, y, x, radius, wanted, self.front.components[0]
            )
            if len(centres) == wanted:
                break
        ring = int(np.count_nonzero(distance[known] == 1))
        return Views(target, self.patch[known], weights, ring, self.patch[state == HOLE], centres)

    def train(self, views: Views) -> Training:
        x = [
            views.x(self.sources.component, views.centres),
            views.x(self.front.components[0], np.array([views.target])),
        ]
        return Training(np.vstack(x), views.y(self.sources.component[None]), views.ring, self.params)

    def write(self, views: Views, y: Array, where: Array | slice = slice(None)) -> None:
        """Set missing pixels from a prediction of every channel's y."""
        levels = np.vstack([views.level(plane, np.array([views.target])) for plane in self.front.planes])
        pixels, values = views.target + views.missing[where], (y.reshape(len(levels), -1) + levels)[:, where]
        self.front.flat[:, pixels] = values
        self.front.components.put(pixels, self.front.axes @ values)

    def fill_target(self, target: int) -> int:
        """KCFA's step. Returns the renewed confidence (Eq. 45)."""
        views = self.split_target(target)
        if views is None or len(views.centres) < 2:
            return 0
        training, y = self.train(views), views.y(self.sources.planes)
        clusters = training.form_clusters()
        members = min(clusters, key=training.criterion)
        if y.shape[1] < len(members) - 1 and not 0 < self.params.n_components < y.shape[1]:
            weights = kcfa_weights(training.kernel, members, y, self.params)
        else:
            weights = training.weights(members)
        self.write(views, weights[-1] @ y[members])
        overall = np.concatenate([training.errors(cluster)[cluster] for cluster in clusters]).mean()
        return int(
            CERTAIN * np.exp(-training.errors(members)[members].mean() / (overall + self.params.floor))
        )

    def correlate(self, views: Views) -> tuple[Array, Array]:
        """KCCA's estimate (Eq. 18), and its criterion for each pixel: the model's error there."""
        training = self.train(views)
        members = min(training.form_clusters(), key=training.criterion)
        everyone = training.add_other_clusters(members)
        weights = training.weights(everyone)
        criterion = np.square(training.residuals(everyone, weights)).mean(axis=0)
        return weights[-1] @ views.y(self.sources.planes), criterion

    def fill_where_better(self, criteria: Floats, targets: Pixels) -> None:
        """KCCA's step: each target writes the pixels for which its criterion is the least so far."""
        for views in filter(None, map(self.split_target, targets.tolist())):
            pixels = views.target + views.missing
            least = criteria.take(pixels)
            if len(views.centres) < 2:
                criteria.put(pixels, np.minimum(least, np.finfo(np.float32).max))
                continue
            estimate, criterion = self.correlate(views)
            self.write(views, estimate, criterion < least)
            criteria.put(pixels, np.minimum(criterion, least))
