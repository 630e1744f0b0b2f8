"""The texture pass: copies real patches into deep holes, guided by the least-error estimate."""

import numpy as np

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Floats, Pixels
from .board import Board
from .guide import Guide
from .style import STYLE
from .tones import level_seams, pull, restrain, soften

FINEST_SHARE = 0.75  # of the work; each level has a quarter of the nodes of the last


def synthesise(
    canvas: Canvas, pixels: Pixels, axes: Floats, error: Floats, sweeps: int, kernels: Kernels, crew: Crew
) -> Floats | None:
    """Textured values for the pixels, as (C, N), or None if there is no whole patch to copy."""
    zone = np.zeros(canvas.state.shape, bool)
    zone.put(pixels, True)
    guide = Guide.of(canvas, zone, axes, error, kernels)
    board = Board(guide, 0, sweeps, kernels)
    if not len(board.sources):
        return None
    _arrange(board, guide, 0, kernels, crew)

    tones = kernels.blur(canvas.planes, STYLE.band_sigma)
    shifts = level_seams(board, tones, soften(pull(board, guide, tones, len(tones), kernels), board, guide))
    own = tones.reshape(len(tones), -1).take(pixels, axis=1)
    # Only the tones fade in: the estimate's detail would show as a soft ring.
    copied = np.minimum(guide.depth.take(pixels) / STYLE.rim, 1)
    values = own + copied * (board.vote(tones, shifts, STYLE.tone_sigma) - own)
    return values + board.vote(np.subtract(canvas.planes, tones, out=tones), 0 * shifts, STYLE.detail_sigma)


def _arrange(board: Board, guide: Guide, level: int, kernels: Kernels, crew: Crew) -> None:
    """Choose each node's source, from coarse to fine."""
    inherited = guide.depth.max() > STYLE.coarsest_depth * 2**level and _inherit(
        board, guide, level, kernels, crew
    )
    tones = kernels.blur(guide.features, STYLE.band_sigma)
    for turn in range(board.rounds):
        if turn or inherited:
            shifts = pull(board, guide, tones, guide.colours, kernels)
            values = restrain(board.vote(board.features, shifts, STYLE.vote_sigma), board, guide)
            Canvas(board.features, guide.state).put(board.pixels, values)
        board.search(turn, crew.share(FINEST_SHARE / board.rounds))


def _inherit(board: Board, guide: Guide, level: int, kernels: Kernels, crew: Crew) -> bool:
    """Start from the arrangement at half the size, if there is enough to copy there."""
    coarse_guide = guide.halved(kernels)
    coarse = Board(coarse_guide, level + 1, board.sweeps, kernels)
    if enough := len(coarse.sources) >= STYLE.fewest_sources:
        _arrange(coarse, coarse_guide, level + 1, kernels, crew.share(1 - FINEST_SHARE))
        board.inherit(coarse)
    return enough
