"""PatchMatch search and voting, for the texture pass."""

import numpy as np

from ..._canvas import CELL
from ..._methods.texture.board import Board
from ..._types import Array, Floats, Pixels
from .gram import gather

ADJACENT = 4  # the first of a node's links
NEAR_CREDIT = 4  # for nearly continuing a neighbour's source, against 1 more for doing so exactly
ENERGIES = 3  # the last features; they are smooth, so only some of their rows are compared
ENERGY_STEP = 4


def _scramble(x: Array) -> Array:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def _offsets(side: int, width: int) -> Array:
    steps = np.arange(side) - side // 2
    return (steps[:, None] * width + steps).ravel()


def match(board: Board, seed: int, radius: int, nodes: Array) -> None:
    """Improve the source of each node, given as rows of (index in the grid, centre in the planes)."""
    indices, targets = nodes.T
    width = board.weights.shape[1]
    offsets = _offsets(board.side, width)
    weights = gather(board.weights, targets, offsets)
    patches = [gather(plane, targets, offsets) for plane in board.features]
    counts = np.ones((len(patches), len(offsets)))
    counts[-ENERGIES:] = ENERGY_STEP * (
        np.arange(len(offsets)) // board.side % ENERGY_STEP == ENERGY_STEP // 2
    )
    neighbours = board.matches[indices[:, None] + board.links[:, 0]]
    proposals = np.where(neighbours >= 0, neighbours - board.links[:, 1], -1)
    best, least = np.full(len(nodes), -1), np.full(len(nodes), np.inf)

    def consider(sources: Array) -> None:
        rows = np.flatnonzero(~board.barred.take(sources, mode="clip") & (sources != best))
        penalty = board.penalty[sources[rows] // width // CELL, sources[rows] % width // CELL]
        apart = abs(proposals[rows, :ADJACENT] - sources[rows, None])  # a slip of one pixel lets a line bend
        near = (apart <= 1) | (abs(apart - width) <= 1)
        agreeing = ((apart == 0) + NEAR_CREDIT * near).mean(axis=1) / (NEAR_CREDIT + 1)
        squares = sum(
            count * (patch[rows] - gather(plane, sources[rows], offsets)) ** 2
            for plane, patch, count in zip(board.features, patches, counts, strict=True)
        )
        costs = penalty * (1 - board.coherence * agreeing) * (weights[rows] * squares).sum(axis=1)
        better = costs < least[rows]
        best[rows[better]], least[rows[better]] = sources[rows[better]], costs[better]

    for sources in board.matches[indices], *proposals.T:
        consider(sources)
    random = _scramble(_scramble(np.array([seed], np.uint32)) + targets.astype(np.uint32))
    consider(board.sources[random % len(board.sources)])
    reach = radius
    while reach:
        for round_best in reach <= board.side, True:
            random = _scramble(random + np.uint32(1))
            dy, dx = (part.astype(int) % (2 * reach + 1) - reach for part in (random & 0xFFFF, random >> 16))
            consider((best if round_best else targets) + dy * width + dx)
        reach //= 2
    board.matches[indices] = best


def vote(
    plane: Floats, centres: Array, sources: Array, shifts: Floats, window: Floats, pixels: Pixels
) -> Floats:
    """The pixels' sums, weighted by the window, of the shifted source patches laid at the centres."""
    offsets = _offsets(len(window), plane.shape[1])
    patches = (gather(plane, sources, offsets) + shifts[:, None]) * window.ravel()
    return np.bincount((centres[:, None] + offsets).ravel(), patches.ravel())[pixels].astype(np.float32)
