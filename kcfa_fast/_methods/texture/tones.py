"""Holding copied patches to the estimate and to each other. Shifts of tone are (C, nodes)."""

import numpy as np

from ..._kernels import Kernels
from ..._types import Floats
from .board import STEPS, Board
from .guide import Guide
from .style import STYLE

TINY = np.float32(1e-30)  # keeps a ratio of zeros at zero


def pull(board: Board, guide: Guide, tones: Floats, colours: int, kernels: Kernels) -> Floats:
    """Shifts towards the estimate's ``tones``, whose first planes are colours."""
    flat = tones.reshape(len(tones), -1)
    grid = np.zeros((len(tones) + 1, board.matches.size), np.float32)
    grid[:-1, board.nodes] = flat.take(board.centres, axis=1) - flat.take(board.found, axis=1)
    grid[-1, board.nodes] = 1
    grid = kernels.blur(grid.reshape(-1, *board.grid), STYLE.pull_sigma / board.stride).reshape(grid.shape)
    gaps = grid[:-1].take(board.nodes, axis=1) / grid[-1].take(board.nodes)

    trust = np.exp(-((guide.depth.take(board.centres) / STYLE.fade) ** 2))
    strayed = (gaps[:colours] ** 2).mean(axis=0)
    allowed = (STYLE.leash * guide.error.take(board.centres)) ** 2
    return gaps * (trust + (1 - trust) * strayed / (strayed + allowed + TINY))


def soften(shifts: Floats, board: Board, guide: Guide) -> Floats:
    """Shrink the large shifts, which would tint a patch with the haze of the estimate."""
    allowed = (STYLE.tint * guide.error.take(board.centres)) ** 2
    return shifts * np.sqrt(allowed / (allowed + (shifts**2).mean(axis=0) + TINY))


def restrain(values: Floats, board: Board, guide: Guide) -> Floats:
    """Draw the zone's features in towards the estimate's, so that a stray object does not feed on itself."""
    aim = guide.features.reshape(len(values), -1).take(board.pixels, axis=1)
    colours, energies = values[: guide.colours], values[guide.colours :]
    limit = STYLE.stray * guide.error.take(board.pixels)
    np.clip(colours, aim[: guide.colours] - limit, aim[: guide.colours] + limit, out=colours)
    np.minimum(energies, STYLE.busier * aim[guide.colours :], out=energies)
    return values


def level_seams(board: Board, tones: Floats, shifts: Floats) -> Floats:
    """Move the shifts towards agreement wherever two patches overlap: a gradient-domain blend of nodes."""
    flat, found = tones.reshape(len(tones), -1), board.found
    numbers = np.full(board.matches.size, -1)
    numbers[board.nodes] = np.arange(len(found))
    others = numbers[board.links[: len(STEPS), :1] + board.nodes]
    inner = (others >= 0).all(axis=0).nonzero()[0]  # the rim's nodes already agree with the known pixels
    others = others[:, inner]
    near = (STEPS @ (board.width, 1))[:, None]  # a pixel between the two, from this node's centre
    theirs = found[others] + near - board.links[: len(STEPS), 1:]
    jumps = (flat.take(theirs, axis=1) - flat.take(found[inner] + near, axis=1)).sum(axis=1)
    for _ in range(STYLE.seam_steps):
        shifts[:, inner] = (shifts.take(inner, axis=1) + shifts.take(others, axis=1).sum(axis=1) + jumps) / (
            len(STEPS) + 1
        )
    return shifts
