"""Where the target patches go, how far each searches, and their order."""

import numpy as np

from kcfa_fast._core.constants import PAD, PITCH
from kcfa_fast._core.types import Array, Bools, Floats, Pixels

from .params import LocalParams

ISOLATED = 2  # a place in `LocalParams.searches`, after 0 for the full search and 1 for low contrast


def choose_searches(contrast: Floats, isolated: Bools, params: LocalParams) -> Array:
    """Each missing pixel's kind of search, from the range of values round it."""
    squares = np.square(contrast, dtype=np.float64)
    return np.where(isolated, ISOLATED, squares < params.low_contrast**2 * squares.sum() / len(squares))


def place_targets(
    places: Pixels, searches: Array, shape: tuple[int, ...], params: LocalParams, sweep: int
) -> Array:
    """Rows of (y, x, search radius, number of neighbours): one in each square that holds any of the places.

    Each kind of search has its own grid of squares. The first sweep's straddle the multiples of the stride,
    where lost blocks have their edges.
    """
    parts = []
    for search in np.bincount(searches).nonzero()[0].tolist():
        stride, *size = params.searches[search]
        shift, span = (sweep + 1) * stride // 2, shape[1] // stride + sweep + 2
        down, across = (places.compress(searches == search, axis=1) + shift) // stride
        squares = np.bincount(down * span + across).nonzero()[0]
        targets = np.empty((len(squares), 4), np.intc)
        for axis, line in enumerate(np.divmod(squares, span)):
            centres = np.maximum(line * stride + (stride // 2 - shift), PAD)
            targets[:, axis] = np.minimum(centres, shape[axis] - PAD - 1)
        targets[:, 2:] = size
        parts.append(targets)
    return np.concatenate(parts)


def schedule(targets: Array, penalty: Floats, params: LocalParams) -> list[list[Array]]:
    """Rounds of tiles of targets.

    Tiles are coloured 2 x 2, so none of a round can see what another writes, and they run in parallel.
    In a tile, the most surrounded targets go first.
    """
    if len(targets) == 1:
        return [[targets]]
    y, x = targets[:, 0], targets[:, 1]
    side = params.search.radius + PITCH
    down, across = (y - PAD) // side, (x - PAD) // side
    colour, tile = down % 2 * 2 + across % 2, down * penalty.shape[1] + across
    order = np.lexsort((penalty[y, x], tile))
    targets, tile = targets[order], tile[order]
    starts = [0, *((tile[1:] != tile[:-1]).nonzero()[0] + 1).tolist()]
    rounds: list[list[Array]] = [[], [], [], []]
    for start, stop, number in zip(
        starts, [*starts[1:], len(y)], colour[order[starts]].tolist(), strict=True
    ):
        rounds[number].append(targets[start:stop])
    return [sorted(tiles, key=len, reverse=True) for tiles in rounds if tiles]
