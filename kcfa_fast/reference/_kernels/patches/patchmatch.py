"""PatchMatch search and voting, for the texture pass."""

import numpy as np

from kcfa_fast._core.constants import ADJACENT, CELL, ENERGIES, ENERGY_STEP, NEAR_CREDIT
from kcfa_fast._core.types import Array, Floats, Pixels
from kcfa_fast._kernels.arguments import MatchArguments

from .gather import gather


def _scramble(x: Array) -> Array:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def _offsets(side: int, width: int) -> Array:
    steps = np.arange(side) - side // 2
    return (steps[:, None] * width + steps).ravel()


def match(arguments: MatchArguments, seed: int, radius: int, nodes: Array) -> None:
    """Improve the source of each node, given as rows of (index in the grid, centre in the planes)."""
    indices, targets = nodes.T
    width = arguments.weights.shape[1]
    offsets = _offsets(arguments.side, width)
    weights = gather(arguments.weights, targets, offsets)
    patches = [gather(plane, targets, offsets) for plane in arguments.features]
    counts = np.ones((len(patches), len(offsets)))
    counts[-ENERGIES:] = ENERGY_STEP * (
        np.arange(len(offsets)) // arguments.side % ENERGY_STEP == ENERGY_STEP // 2
    )
    neighbours = arguments.matches[indices[:, None] + arguments.links[:, 0]]
    proposals = np.where(neighbours >= 0, neighbours - arguments.links[:, 1], -1)
    best, least = np.full(len(nodes), -1), np.full(len(nodes), np.inf)

    def consider(sources: Array, where: Array | bool = True) -> None:
        rows = np.flatnonzero(~arguments.barred.take(sources, mode="clip") & (sources != best) & where)
        penalty = arguments.penalty[sources[rows] // width // CELL, sources[rows] % width // CELL]
        steps = np.subtract(np.divmod(sources[rows], width), np.divmod(targets[rows], width))
        penalty = penalty * (1 + arguments.spatial_penalty * np.square(steps).sum(axis=0))
        apart = abs(proposals[rows, :ADJACENT] - sources[rows, None])  # a slip of one pixel lets a line bend
        near = (apart <= 1) | (abs(apart - width) <= 1)
        agreeing = ((apart == 0) + NEAR_CREDIT * near).mean(axis=1) / (NEAR_CREDIT + 1)
        squares = sum(
            count * (patch[rows] - gather(plane, sources[rows], offsets)) ** 2
            for plane, patch, count in zip(arguments.features, patches, counts, strict=True)
        )
        costs = penalty * (1 - arguments.coherence * agreeing) * (weights[rows] * squares).sum(axis=1)
        better = costs < least[rows]
        best[rows[better]], least[rows[better]] = sources[rows[better]], costs[better]

    for sources in arguments.matches[indices], *proposals.T:
        consider(sources)
    random = _scramble(_scramble(np.array([seed], np.uint32)) + targets.astype(np.uint32))
    consider(arguments.sources[random % len(arguments.sources)], where=best < 0)
    centres, reach = best.copy(), radius
    consider(arguments.sources[random % len(arguments.sources)])
    while reach:
        for centre in (targets, centres) if reach > arguments.side else (centres,):
            random = _scramble(random + np.uint32(1))
            dy, dx = (
                (part.astype(int) * (2 * reach + 1) >> 16) - reach for part in (random & 0xFFFF, random >> 16)
            )
            consider(centre + dy * width + dx)
        reach //= 2
    arguments.matches[indices] = best


def vote(
    planes: Floats, centres: Array, sources: Array, shifts: Floats, window: Floats, pixels: Pixels
) -> Floats:
    """The pixels' means, weighted by the window, of the shifted source patches laid at the rising centres."""
    offsets = _offsets(len(window), planes.shape[2])

    def total(patches: Array) -> Array:
        return np.bincount((centres[:, None] + offsets).ravel(), (patches * window.ravel()).ravel())[pixels]

    sums = [total(gather(p, sources, offsets) + own[:, None]) for p, own in zip(planes, shifts, strict=True)]
    return np.asarray(sums / total(np.ones((len(centres), len(offsets)))), np.float32)
