"""The form that methods work on: padded float32 planes, and a state for each pixel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .constants import CELL, HOLE, KNOWN, OUTSIDE, PAD
from .types import Bools, Box, Bytes, Floats, Pixels

INNER = np.s_[..., PAD:-PAD, PAD:-PAD]
BOUNDARY_SAMPLES = 256  # enough to set an offset, a scale and the principal colours


@dataclass(frozen=True)
class Canvas:
    planes: Floats  # (C, H + 2 PAD, W + 2 PAD), with a typical contrast near 1
    state: Bytes  # (H + 2 PAD, W + 2 PAD)

    @classmethod
    def blank(cls, channels: int, height: int, width: int) -> Canvas:
        shape = height + 2 * PAD, width + 2 * PAD
        return cls(np.zeros((channels, *shape), np.float32), np.full(shape, OUTSIDE, np.uint8))

    @classmethod
    def padded(cls, planes: Floats, state: Bytes) -> Canvas:
        """A copy of planes that have no padding."""
        canvas = cls.blank(len(planes), *state.shape)
        canvas.planes[INNER], canvas.state[INNER] = planes, state
        return canvas

    def blank_at_half_size(self) -> Canvas:
        channels, height, width = self.planes[INNER].shape
        return Canvas.blank(channels, (height + 1) // 2, (width + 1) // 2)

    def crop(self, box: Box) -> Canvas:
        """A copy of a box that lies inside the padding."""
        return Canvas.padded(self.planes[:, box[0], box[1]], self.state[box])

    @property
    def flat(self) -> Floats:
        """The planes as (C, pixels)."""
        return self.planes.reshape(len(self.planes), -1)

    def put(self, pixels: Pixels, values: Floats) -> None:
        """Set the pixels to (C, N) values."""
        for plane, row in zip(self.flat, values, strict=True):
            plane[pixels] = row

    def coordinates(self, pixels: Pixels) -> Pixels:
        """The pixels' rows and columns, as (2, N)."""
        rows = pixels // self.state.shape[1]  # several times faster than divmod
        return np.array([rows, pixels - rows * self.state.shape[1]])

    def cells(self, places: Pixels) -> Pixels:
        """The flat index of each place's cell."""
        down, across = places // CELL
        return down * (self.state.shape[1] // CELL) + across

    def neighbours(self, pixels: Pixels) -> Pixels:
        """The pixels' four neighbours, as (4, N)."""
        width = self.state.shape[1]
        return np.add.outer((-width, -1, 1, width), pixels)

    def beside(self, flags: Bools, state: int) -> Pixels:
        """The pixels of one state that touch a flagged pixel."""
        touching = np.zeros_like(flags)
        inner = touching[1:-1, 1:-1]
        for shifted in flags[:-2, 1:-1], flags[2:, 1:-1], flags[1:-1, :-2], flags[1:-1, 2:]:
            inner |= shifted
        touching &= self.state == state
        return np.flatnonzero(touching)

    @cached_property
    def holes(self) -> Pixels:
        """The pixels that were holes when first asked for."""
        return (self.state == HOLE).ravel().nonzero()[0]

    @cached_property
    def hole_coordinates(self) -> Pixels:
        return self.coordinates(self.holes)

    @cached_property
    def boundary(self) -> Pixels:
        """A sample of known pixels, beside the holes if any are; distant ones must not sway a fill."""
        spaced = self.holes[:: len(self.holes) // (2 * BOUNDARY_SAMPLES) + 1]
        beside = self.neighbours(spaced).T.ravel()
        known = beside[self.state.take(beside) == KNOWN]
        if len(known) < BOUNDARY_SAMPLES // 2 and len(spaced) < len(self.holes):
            known = self.beside(self.state == HOLE, KNOWN)  # Deep holes have little boundary.
        if not len(known):
            known = np.flatnonzero(self.state == KNOWN)
        return known[:: len(known) // BOUNDARY_SAMPLES + 1]

    def repeat_edges(self) -> None:
        """Fill the padding with the nearest pixel of the image."""
        planes = self.planes
        planes[:, :, :PAD] = planes[:, :, PAD, None]
        planes[:, :, -PAD:] = planes[:, :, -PAD - 1, None]
        planes[:, :PAD] = planes[:, PAD, None]
        planes[:, -PAD:] = planes[:, -PAD - 1, None]
