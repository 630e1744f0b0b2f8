"""The default method's inner loop: search, regression and synthesis for each target patch."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from kcfa_fast._core.constants import CELL, FILLED, FLAT_VARIANCE, HALF, PAD, PITCH, UNFILLED
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.arguments import RegressionBuffers, RegressionParams, WeightTables
from kcfa_fast.reference._kernels.linalg.gram import gaussian_gram
from kcfa_fast.reference._kernels.patches.gather import gather
from kcfa_fast.reference._kernels.patches.knn import SearchSpace

Y, X = (side.ravel() for side in np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1])


def sampled(weights: Array, values: Array, cuts: Array, params: RegressionParams) -> Array:
    """Fewer pixels that stand for all: importance sampling by a dither, of weight and of contrast."""
    whole = weights.sum()
    if not whole:
        return weights
    spread = weights * (values - weights @ values / whole) ** 2
    importance = (1 - params.salience) * weights + params.salience * whole * spread / (
        spread.sum() + FLAT_VARIANCE
    )
    level = max(weights.max(), whole / (params.search_budget * params.search_cut))
    kept = importance > level * cuts
    return kept * weights * np.maximum(level * params.search_cut / np.where(kept, importance, 1), 1)


def trend_operator(weights: Array, mean_share: float, slope_share: float, damping: float) -> Array:
    """The matrix that maps a patch to the given shares of its weighted mean and least-squares slopes."""
    places = np.stack([Y - weights @ Y, X - weights @ X], axis=1)
    moments = places.T @ (weights[:, None] * places) + damping * np.eye(2)
    return np.asarray(
        mean_share * weights + slope_share * places @ np.linalg.solve(moments, places.T * weights)
    )


def neighbour_weights(features: Array, gamma: float, ridges: Array) -> Array:
    """Kernel ridge regression at the origin, with weights constrained to sum to 1."""
    factor = cho_factor(gaussian_gram(features, features, gamma) + np.diag(ridges))
    free = cho_solve(factor, np.exp(-gamma * (features**2).sum(axis=1)))
    level = cho_solve(factor, np.ones(len(features)))
    return free + level * (1 - free.sum()) / level.sum()


class PatchRegressor:
    """Fills target patches of a canvas in place."""

    def __init__(self, buffers: RegressionBuffers, tables: WeightTables, params: RegressionParams) -> None:
        self._buffers, self._params = buffers, params
        self._space = SearchSpace(
            buffers.components[0], buffers.penalty, PAD, params.floor, params.spatial_penalty
        )
        self._width = buffers.weight_classes.shape[1]
        self._offsets = Y * self._width + X
        self._by_class, by_place, cuts, window = tables
        self._by_place = by_place.reshape(2, PITCH, PITCH)[:, Y + HALF, X + HALF]
        self._cuts = cuts.reshape(2, PITCH, PITCH)[:, Y + HALF, X + HALF]
        self._window = window[Y + HALF, X + HALF]

    def fill(self, targets: Array) -> None:
        """Fill each target in turn: rows of (y, x, search radius, number of neighbours, half height)."""
        for y, x, radius, wanted, half_height in targets.tolist():
            self._fill_target(y, x, radius, wanted, np.abs(Y) <= half_height)

    def weigh_pixels(self, y: int, x: int, rows: Array | bool = True) -> tuple[Array, Array]:
        """The weights of a target's pixels in the search and in the regression."""
        pixels = y * self._width + x + self._offsets
        search, fit = self._by_class[self._buffers.weight_classes.take(pixels)].T * self._by_place
        fit *= rows
        values = self._buffers.components[0].take(pixels).astype(np.float64)
        fitted = np.where(fit > fit.max() * self._cuts[1], fit, 0).astype(np.float64)
        return sampled(search, values, self._cuts[0], self._params), fitted

    def _fill_target(self, y: int, x: int, radius: int, wanted: int, rows: Array) -> None:
        buffers, params = self._buffers, self._params
        pixels = y * self._width + x + self._offsets
        search_weights, weights = self.weigh_pixels(y, x, rows)
        centres = self._search(search_weights, y, x, radius, wanted)
        total = weights.sum()
        if not len(centres) or not total:
            return
        weights /= total
        trend = trend_operator(
            weights, params.mean_share, buffers.smoothness[y // CELL, x // CELL], params.slope_damping
        )

        def differences(plane: Array) -> Array:
            return gather(plane, centres, self._offsets).astype(np.float64) - plane.take(pixels)

        used = weights > 0
        detrend = (np.eye(len(pixels)) - trend)[used].T * np.sqrt(weights[used])
        features = np.hstack([differences(component) @ detrend for component in buffers.components])
        distances = (features**2).sum(axis=1)
        distance = distances.mean() + params.floor
        ridges = (
            params.ridge
            + params.ridge_by_distance * distances / distance
            + params.ridge_by_penalty * (buffers.penalty.take(centres) - 1)
        )
        shares = neighbour_weights(features, 1 / (params.bandwidth * distance), ridges)
        changes = np.stack([shares @ differences(plane) for plane in buffers.planes])
        changes -= changes @ trend.T
        merged = self._write(pixels, changes, rows * total / distance)
        for plane in buffers.distance:
            plane.ravel()[pixels] += merged * (distance - plane.take(pixels))
        if len(buffers.variance_terms):
            squares = (changes**2).sum(axis=0)
            unexplained, disagreement = buffers.variance_terms.reshape(2, -1)[:, pixels]
            buffers.variance_terms.reshape(2, -1)[:, pixels] = (
                unexplained + merged * (weights @ squares - unexplained),
                (disagreement + merged * squares) * (1 - merged),
            )

    def _search(self, weights: Array, y: int, x: int, radius: int, wanted: int) -> Array:
        """The nearest patches, less those whose range of values dwarfs most of the others'."""
        used = weights > 0
        centres = self._space.nearest(
            self._offsets[used], weights[used] / weights.sum(), y, x, radius, wanted
        )
        spreads = self._buffers.spread[centres // self._width // CELL, centres % self._width // CELL]
        dwarfed = (spreads[:, None] > np.float32(self._params.outlier_ratio) * spreads).sum(axis=1)
        return centres[2 * dwarfed <= len(centres)]

    def _write(self, pixels: Array, changes: Array, trust: Array) -> Array:
        """Merge the estimate into the running averages, of values in holes and of residuals elsewhere.

        Returns its share of each.
        """
        buffers, weights = self._buffers, trust * self._window
        buffers.confidence.ravel()[pixels] += weights
        shares = weights / np.where(weights > 0, buffers.confidence.take(pixels), 1)
        hole = buffers.weight_classes.take(pixels) >= UNFILLED
        buffers.weight_classes.put(pixels[hole & (weights > 0)], FILLED)
        planes, components, residual = (
            a.reshape(len(a), -1) for a in (buffers.planes, buffers.components, buffers.residual)
        )
        planes[:, pixels] += hole * shares * changes
        components[:, pixels] += buffers.axes @ (hole * shares * changes)
        residual[:, pixels] -= ~hole * shares * (changes + residual[:, pixels])
        return shares
