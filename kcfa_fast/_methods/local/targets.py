"""Where the target patches go, and in what order."""

import numpy as np

from ..._canvas import PAD
from ..._types import Array, Floats, Pixels
from .model import PITCH, Model


def place_targets(rows: Pixels, columns: Pixels, model: Model, sweep: int) -> tuple[Array, Array]:
    """One centre for each square of a grid that holds missing pixels, drawn towards their centroid.

    The squares straddle the multiples of the stride, where lost blocks have their edges.
    """
    if not len(rows):
        return rows, columns
    shift = (sweep + 1) * model.stride // 2
    down, across = (rows + shift) // model.stride, (columns + shift) // model.stride
    span = across.max() + 1
    squares = down * span + across
    counts = np.bincount(squares)
    used = counts.nonzero()[0]
    centres = []
    for side, square in zip((rows, columns), np.divmod(used, span), strict=True):
        middle = square * model.stride - shift + (model.stride - 1) / 2
        centre = middle + model.snap * (np.bincount(squares, side)[used] / counts[used] - middle)
        centres.append(np.minimum(np.maximum((centre + 0.5).astype(np.intc), side.min()), side.max()))
    return centres[0], centres[1]


def schedule(y: Array, x: Array, crowding: Floats, depth: Array, model: Model) -> list[list[Array]]:
    """Rounds of tiles of targets. No tile of a round can see what another writes, so they run in parallel."""
    if not len(y):
        return []
    crowded = crowding[y, x]
    targets = np.empty((len(y), 4), np.intc)
    targets[:, 0], targets[:, 1] = y, x
    targets[:, 2:] = model.radius, model.neighbours
    targets[crowded < model.lone_crowding, 2:] = model.lone_radius, model.lone_neighbours
    targets = targets[np.argsort(crowded + model.depth_key * np.sqrt(depth[y, x]), kind="stable")]

    side = model.radius + PITCH
    down, across = (targets[:, 0] - PAD) // side, (targets[:, 1] - PAD) // side
    band = np.arange(len(y)) * model.bands // len(y)
    turn = band * 4 + down % 2 * 2 + across % 2
    key = (turn * (down.max() + 1) + down) * (across.max() + 1) + across
    order = np.argsort(key, kind="stable")
    targets, turn, key = targets[order], turn[order], key[order]
    starts = [0, *((key[1:] != key[:-1]).nonzero()[0] + 1).tolist()]
    rounds: dict[int, list[Array]] = {}
    for start, stop, number in zip(starts, [*starts[1:], len(y)], turn[starts].tolist(), strict=True):
        rounds.setdefault(number, []).append(targets[start:stop])
    return [sorted(tiles, key=len, reverse=True) for tiles in rounds.values()]
