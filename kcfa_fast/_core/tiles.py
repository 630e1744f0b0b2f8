"""Working through a large plane a tile at a time."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from .boxes import grow, within
from .types import Bools, Box

TILE = 1024


def tiles(shape: tuple[int, ...], side: int = TILE) -> Iterator[Box]:
    for top, left in product(range(0, shape[0], side), range(0, shape[1], side)):
        yield slice(top, min(top + side, shape[0])), slice(left, min(left + side, shape[1]))


def any_in_blocks(flags: Bools, height: int, width: int) -> Bools:
    """Which blocks of the first two axes have a flag set. The last ones may be cut short."""
    for side in height, width:  # several times faster than `reduceat` down the rows
        blocks = flags[::side].copy()
        for line in range(1, side):
            blocks[: len(flags[line::side])] |= flags[line::side]
        flags = blocks.swapaxes(0, 1)
    return flags


def flags_by_tiles(shape: tuple[int, ...], margin: int, function: Callable[[Box], Any]) -> Bools:
    """Assemble the flags that a function gives for boxes, each of which has a margin round its tile.

    Memory where no flag is set is never touched, so a few holes in a large plane cost little.
    """
    result = np.zeros(shape[:2], bool)
    for tile in tiles(shape, max(TILE, 2 * margin)):
        box = grow(tile, margin, shape)
        flags = function(box)[within(tile, box)]
        if flags.any():
            np.copyto(result[tile], True, where=flags)
    return result
