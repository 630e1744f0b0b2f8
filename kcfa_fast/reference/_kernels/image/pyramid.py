"""Pyramids of canvases."""

import numpy as np
from scipy import ndimage

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import KNOWN, PAD
from kcfa_fast._core.types import Bytes, Floats, Pixels

from .filters import blocks


def downsample(planes: Floats, state: Bytes, coarse: Floats, coarse_state: Bytes) -> None:
    """Average the known pixels of each 2 x 2 block, which takes its lowest state."""
    even = np.s_[..., PAD : 1 - PAD, PAD : 1 - PAD]
    states = blocks(state[even], 2)
    known = (states == KNOWN).sum(axis=-1)
    coarse[INNER] = (blocks(planes[even], 2) * (states == KNOWN)).sum(axis=-1) / np.maximum(known, 1)
    coarse_state[INNER] = states.min(axis=-1)


def upsample(coarse: Floats, planes: Floats, pixels: Pixels) -> None:
    """Set the listed pixels by bilinear interpolation from planes of half the size."""
    places = (np.array(np.divmod(pixels, planes.shape[2])) - PAD - 0.5) / 2
    for plane, small in zip(planes, coarse[INNER], strict=True):
        plane.put(pixels, ndimage.map_coordinates(small, places, order=1, mode="nearest"))


def pull_push(planes: Floats, state: Bytes) -> None:
    """Give every pixel that is not known a smooth average of the known ones round it.

    This is the interpolation of Gortler et al. (The Lumigraph, 1996).
    """
    coarse = Canvas(planes, state).blank_at_half_size()
    downsample(planes, state, coarse.planes, coarse.state)
    if coarse.state[INNER].size > 1 and (coarse.state[INNER] != KNOWN).any():
        pull_push(coarse.planes, coarse.state)
    upsample(coarse.planes, planes, np.flatnonzero(np.pad(state[INNER] != KNOWN, PAD)))
