"""PatchMatch search and voting, for the texture pass."""

import numpy as np

from ..._methods.texture.board import Board
from ..._types import Array, Floats
from .gram import gather

ADJACENT = 4  # the first of a node's links


def _scramble(x: Array) -> Array:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def _offsets(side: int, width: int) -> Array:
    steps = np.arange(side) - side // 2
    return (steps[:, None] * width + steps).ravel()


def match(board: Board, nodes: Array, seed: int, radius: int) -> None:
    """Improve the source of each node, given as rows of (index in the grid, centre in the planes)."""
    indices, targets = nodes.T
    width = board.weights.shape[1]
    offsets = _offsets(board.side, width)
    weights = gather(board.weights, targets, offsets)
    patches = [gather(plane, targets, offsets) for plane in board.features]
    neighbours = board.matches[indices[:, None] + board.links[:, 0]]
    proposals = np.where(neighbours >= 0, neighbours - board.links[:, 1], -1)
    best, least = np.full(len(nodes), -1), np.full(len(nodes), np.inf)

    def consider(sources: Array) -> None:
        penalty = board.penalty.take(sources, mode="clip")
        rows = np.flatnonzero(np.isfinite(penalty) & (sources != best))
        agreeing = (proposals[rows, :ADJACENT] == sources[rows, None]).mean(axis=1)
        squares = sum(
            (patch[rows] - gather(plane, sources[rows], offsets)) ** 2
            for plane, patch in zip(board.features, patches, strict=True)
        )
        costs = penalty[rows] * (1 - board.coherence * agreeing) * (weights[rows] * squares).sum(axis=1)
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


def vote(plane: Floats, centres: Array, sources: Array, window: Floats, sums: Floats) -> None:
    """Add each source patch, times the window, to ``sums`` at its centre."""
    offsets = _offsets(len(window), plane.shape[1])
    np.add.at(sums.ravel(), centres[:, None] + offsets, gather(plane, sources, offsets) * window.ravel())
