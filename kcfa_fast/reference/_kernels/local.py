"""The default method's inner loop: search, regression and synthesis for each target patch."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..._canvas import CELL, PAD
from ..._methods.local.model import FILLED, HALF, PITCH, UNFILLED, Model
from ..._methods.local.sheet import Sheet
from ..._types import Array
from .gram import gather, gaussian_gram
from .search import Field

FLAT = 1e-12  # a variance far under the rounding of planes whose contrast is near 1
Y, X = (side.ravel() for side in np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1])


def sampled(weights: Array, values: Array, cuts: Array, model: Model) -> Array:
    """Fewer pixels that stand for all: importance sampling by a dither, of weight and of contrast."""
    whole = weights.sum()
    if not whole:
        return weights
    spread = weights * (values - weights @ values / whole) ** 2
    importance = (1 - model.salience) * weights + model.salience * whole * spread / (spread.sum() + FLAT)
    level = max(weights.max(), whole / (model.search_budget * model.search_cut))
    kept = importance > level * cuts
    return kept * weights * np.maximum(level * model.search_cut / np.where(kept, importance, 1), 1)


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


class Regressor:
    """Fills target patches of a canvas in place."""

    def __init__(self, sheet: Sheet, model: Model) -> None:
        self._sheet, self._model = sheet, model
        self._field = Field(sheet.guides[0], sheet.penalty, PAD, model.floor, model.remoteness)
        self._width = sheet.roles.shape[1]
        self._offsets = Y * self._width + X
        self._by_role, by_place, cuts, window = model.tables
        self._by_place = by_place.reshape(2, PITCH, PITCH)[:, Y + HALF, X + HALF]
        self._cuts = cuts.reshape(2, PITCH, PITCH)[:, Y + HALF, X + HALF]
        self._window = window[Y + HALF, X + HALF]

    def fill(self, targets: Array) -> None:
        """Fill each target in turn: rows of (y, x, search radius, number of neighbours)."""
        for y, x, radius, wanted in targets.tolist():
            self._fill_target(y, x, radius, wanted)

    def weigh_pixels(self, y: int, x: int) -> tuple[Array, Array]:
        """The weights of a target's pixels in the search and in the regression."""
        pixels = y * self._width + x + self._offsets
        search, fit = self._by_role[self._sheet.roles.take(pixels)].T * self._by_place
        values = self._sheet.guides[0].take(pixels).astype(np.float64)
        fitted = np.where(fit > fit.max() * self._cuts[1], fit, 0).astype(np.float64)
        return sampled(search, values, self._cuts[0], self._model), fitted

    def _fill_target(self, y: int, x: int, radius: int, wanted: int) -> None:
        sheet, model = self._sheet, self._model
        pixels = y * self._width + x + self._offsets
        search_weights, weights = self.weigh_pixels(y, x)
        centres = self._search(search_weights, y, x, radius, wanted)
        total = weights.sum()
        if not len(centres) or not total:
            return
        weights /= total
        trend = trend_operator(
            weights, model.mean_share, sheet.smoothness[y // CELL, x // CELL], model.slope_damping
        )

        def differences(plane: Array) -> Array:
            return gather(plane, centres, self._offsets).astype(np.float64) - plane.take(pixels)

        used = weights > 0
        detrend = (np.eye(len(pixels)) - trend)[used].T * np.sqrt(weights[used])
        features = np.hstack([differences(guide) @ detrend for guide in sheet.guides])
        distances = (features**2).sum(axis=1)
        distance = distances.mean() + model.floor
        ridges = (
            model.ridge
            + model.ridge_by_distance * distances / distance
            + model.ridge_by_penalty * (sheet.penalty.take(centres) - 1)
        )
        shares = neighbour_weights(features, 1 / (model.bandwidth * distance), ridges)
        changes = np.stack([shares @ differences(plane) for plane in sheet.planes])
        changes -= changes @ trend.T
        unseen = model.unseen_share * sheet.spread[y // CELL, x // CELL]
        merged = self._write(pixels, changes, total * (distance + unseen**2) ** -model.confidence_power)
        for plane in sheet.distance:
            plane.ravel()[pixels] += merged * (distance - plane.take(pixels))
        if len(sheet.doubt):
            squares = (changes**2).sum(axis=0)
            unexplained, disagreement = sheet.doubt.reshape(2, -1)[:, pixels]
            sheet.doubt.reshape(2, -1)[:, pixels] = (
                unexplained + merged * (weights @ squares - unexplained),
                (disagreement + merged * squares) * (1 - merged),
            )

    def _search(self, weights: Array, y: int, x: int, radius: int, wanted: int) -> Array:
        """The nearest patches, less those whose range of values dwarfs most of the others'."""
        used = weights > 0
        centres = self._field.nearest(
            self._offsets[used], weights[used] / weights.sum(), y, x, radius, wanted
        )
        spreads = self._sheet.spread[centres // self._width // CELL, centres % self._width // CELL]
        dwarfed = (spreads[:, None] > np.float32(self._model.outlier_ratio) * spreads).sum(axis=1)
        return centres[2 * dwarfed <= len(centres)]

    def _write(self, pixels: Array, changes: Array, trust: float) -> Array:
        """Merge the estimate into the running averages, of values in holes and of residuals elsewhere.

        Returns its share of each.
        """
        sheet, weights = self._sheet, trust * self._window
        sheet.confidence.ravel()[pixels] += weights
        shares = weights / sheet.confidence.take(pixels)
        hole = sheet.roles.take(pixels) >= UNFILLED
        sheet.roles.put(pixels[hole], FILLED)
        planes, guides, residual = (
            a.reshape(len(a), -1) for a in (sheet.planes, sheet.guides, sheet.residual)
        )
        planes[:, pixels] += hole * shares * changes
        guides[:, pixels] += sheet.axes @ (hole * shares * changes)
        residual[:, pixels] -= ~hole * shares * (changes + residual[:, pixels])
        return shares
