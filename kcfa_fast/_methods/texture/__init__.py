"""The texture pass: copies real patches into deep holes, guided by the least-error estimate."""

import numpy as np

from ..._canvas import HOLE, KNOWN, OUTSIDE, SEEDED, VOID, Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bools, Floats
from . import style as styles
from .board import Board


def spread_in(planes, known, state, kernels):
    canvas = Canvas(planes * known, np.where(state == OUTSIDE, state, ~known * np.uint8(HOLE)))
    canvas.pull_push(kernels)
    return canvas.planes


def add_texture(canvas: Canvas, zone: Bools, axes: Floats, error: Floats, kernels: Kernels, crew: Crew) -> None:
    style = styles.STYLE
    state, base = canvas.state, canvas.planes
    colour = np.einsum("gc,cyx->gyx", axes, base)
    v = colour[0]
    counted = kernels.squared_distance(state != KNOWN, 2) > 1
    e = np.zeros((4, *v.shape), np.float32)
    e[0] = 1
    e[1, 1:-1] = abs(v[2:] - v[:-2]) / 2
    e[2, :, 1:-1] = abs(v[:, 2:] - v[:, :-2]) / 2
    e[3, 1:-1, 1:-1] = abs(v[2:, 1:-1] + v[:-2, 1:-1] + v[1:-1, 2:] + v[1:-1, :-2] - 4 * v[1:-1, 1:-1]) / 2
    e = kernels.blur(e * counted, style.energy_sigma)
    energy = spread_in(e[1:] / np.maximum(e[0], 1e-6), (e[0] > 0.05) & ~zone & (state != OUTSIDE), state, kernels) * np.float32(style.energy_weight)
    depth = np.sqrt(kernels.squared_distance(~zone & (state < VOID), 127).astype(np.float32))
    n = len(colour)
    guide = np.concatenate([colour, energy, depth[None], error[None]])
    usable = (state < VOID) & ~zone
    levels = [(guide, zone, usable)]
    boards = [Board(guide[:-2].copy(), zone, usable, style, kernels)]
    if not len(boards[0].sources):
        return
    while depth.max() > style.coarsest_depth * 2 ** (len(levels) - 1):
        g, z, u = levels[-1]
        st = np.where(state == OUTSIDE, state, 0).astype(np.uint8)
        c = Canvas(np.concatenate([g, np.array([z, u], np.float32)]), st).halved(kernels)[0]
        state = c.state
        z, u = c.planes[-2] > 0, c.planes[-1] > 0.99
        board = Board(c.planes[:-4].copy(), z, u, style, kernels)
        if len(board.sources) < 100:
            break
        levels.append((c.planes[:-2], z, u))
        boards.append(board)

    def pull(gap, g, z, strength, n):
        gap = kernels.blur(gap * z, style.pull_sigma)
        trust = np.exp(-((g[-2] / style.fade) ** 2))
        off = (gap[:n] ** 2).mean(axis=0) * (n / len(base))
        trust = trust + (1 - trust) * off / (off + (style.leash * g[-1]) ** 2 + 1e-30)
        return gap * (trust * strength)

    previous = None
    for level in reversed(range(len(levels))):
        (g, z, u), board = levels[level], boards[level]
        strength = np.array([style.pull] * n + [style.energy_pull] * 3, np.float32)[:, None, None]

        def paint():
            voted = board.vote(board.features, style.vote_sigma, crew)
            np.copyto(board.features, voted + pull(g[:-2] - voted, g, z, strength, n), where=z)

        if previous is not None:
            board.inherit(previous)
        for turn in range(style.coarse_rounds if level else style.rounds):
            if turn or previous is not None:
                paint()
            board.search(turn, crew.share(0))
        previous = board

    low = kernels.blur(base, style.band_sigma)
    out = board.vote(base - low, style.sharp_sigma, crew) + board.vote(low, style.vote_sigma * 1.5, crew)
    out += pull(base - out, g, zone, np.float32(style.final_pull), len(base))
    ramp = np.clip((depth - style.ramp[0]) / style.ramp[1], 0, 1)
    base += zone * ramp * (out - base)
