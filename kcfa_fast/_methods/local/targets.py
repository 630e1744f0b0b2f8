"""Where the target patches go, how much effort each gets, and their order."""

import numpy as np

from ..._canvas import CELL, PAD
from ..._types import Array, Pixels
from .model import PITCH, Model
from .sheet import Sheet


def place_targets(places: Pixels, shape: tuple[int, ...], model: Model, sweep: int) -> Pixels:
    """The middles, as (2, N), of the squares of a grid that hold any of the places.

    The first sweep's squares straddle the multiples of the stride, where lost blocks have their edges.
    """
    stride = model.stride
    shift, span = (sweep + 1) * stride // 2, shape[1] // stride + sweep + 2
    down, across = (places + shift) // stride
    squares = np.array(np.divmod(np.bincount(down * span + across).nonzero()[0], span))
    last = [[shape[0] - PAD - 1], [shape[1] - PAD - 1]]
    return np.minimum(np.maximum(squares * stride + (stride // 2 - shift), PAD), last)


def schedule(centres: Pixels, sheet: Sheet, squared_depth: Array, model: Model) -> list[list[Array]]:
    """Rounds of tiles of targets, as rows of (y, x, search radius, number of neighbours).

    Tiles are coloured 2 x 2, so none of a round can see what another writes, and they run in parallel.
    In a tile, the most surrounded targets go first.
    """
    y, x = centres
    crowding = (sheet.penalty[y, x] - 1) / model.hole_penalty
    contrast = sheet.spread[y // CELL, x // CELL].astype(np.float64) ** 2
    targets = np.empty((len(y), 4), np.intc)
    targets[:, :2], targets[:, 2:] = centres.T, model.effort
    targets[contrast < model.calm_contrast**2 * contrast.sum() / len(y), 2:] = model.calm_effort
    targets[crowding < model.lone_crowding, 2:] = model.lone_effort
    if len(y) == 1:
        return [[targets]]

    down, across = (centres - PAD) // (model.effort.radius + PITCH)
    colour, tile = down % 2 * 2 + across % 2, down * sheet.penalty.shape[1] + across
    order = np.lexsort((crowding + model.depth_key * np.sqrt(squared_depth[y, x]), tile))
    targets, tile = targets[order], tile[order]
    starts = [0, *((tile[1:] != tile[:-1]).nonzero()[0] + 1).tolist()]
    rounds: list[list[Array]] = [[], [], [], []]
    for start, stop, number in zip(
        starts, [*starts[1:], len(y)], colour[order[starts]].tolist(), strict=True
    ):
        rounds[number].append(targets[start:stop])
    return [sorted(tiles, key=len, reverse=True) for tiles in rounds if tiles]
