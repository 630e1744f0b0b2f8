"""Where the target patches go, how far each searches, and their order."""

import numpy as np

from kcfa_fast._core.constants import PAD
from kcfa_fast._core.types import Array, Floats, Pixels
from kcfa_fast._kernels.arguments import TargetParams, TargetPixels

ISOLATED = 2  # a row of `TargetParams.searches`, after 0 for the full search and 1 for low contrast


def plan_targets(
    holes: TargetPixels, spread: Floats, penalty: Floats, params: TargetParams, sweep: int
) -> list[list[Array]]:
    """Rounds of tiles of targets. The range of values round a pixel decides its kind of search."""
    squares = np.square(spread.take(holes.cells), dtype=np.float64)
    searches = np.where(holes.isolated, ISOLATED, squares < params.low_contrast**2 * squares.mean())
    if not holes.wanted.any():
        return []
    targets = _place(holes.coordinates[:, holes.wanted], searches[holes.wanted], penalty.shape, params, sweep)
    return _schedule(targets, penalty, params.tile)


def _place(
    places: Pixels, searches: Array, shape: tuple[int, ...], params: TargetParams, sweep: int
) -> Array:
    """Rows for `PatchRegressor.fill`: one in each square that holds any of the places.

    Each kind of search has its own grid of squares. The first sweep's straddle the multiples of the stride,
    where lost blocks have their edges.
    """
    parts = []
    for search in np.bincount(searches).nonzero()[0].tolist():
        stride, *size = params.searches[search].tolist()
        shift, span = (sweep + 1) * stride // 2, shape[1] // stride + sweep + 2
        down, across = (places.compress(searches == search, axis=1) + shift) // stride
        squares = np.bincount(down * span + across).nonzero()[0]
        targets = np.empty((len(squares), 5), np.intc)
        for axis, line in enumerate(np.divmod(squares, span)):
            centres = np.maximum(line * stride + (stride // 2 - shift), PAD)
            targets[:, axis] = np.minimum(centres, shape[axis] - PAD - 1)
        targets[:, 2:] = size
        parts.append(targets)
    return np.concatenate(parts)


def _schedule(targets: Array, penalty: Floats, side: int) -> list[list[Array]]:
    """Sort the targets into tiles.

    Tiles are coloured 2 x 2, so none of a round can see what another writes, and they run in parallel.
    In a tile, the most surrounded targets go first.
    """
    y, x = targets[:, 0], targets[:, 1]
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
