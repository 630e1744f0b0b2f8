"""A small copy of a frame of video, which shows how far the whole picture has moved."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kcfa_fast._core.types import Array, Pixels

from .normalisation import normalised_plane
from .validation import ChannelGroup
from .window import Window, read_group

SIDE = 160  # pixels, of the longer one
FLOW_REACH = 8  # pixels; a flow is sure to follow this far
BETTER = 0.7  # a region takes the picture's motion if that leaves under this share of its misfit


@dataclass(eq=False)
class Thumbnail:
    time: float
    step: int
    plane: Array  # with a mean of 0 and a deviation of 1, and 0 where it is not known
    known: Array
    _shifts: dict[float, tuple[int, int]] = field(default_factory=dict)  # by the other's time

    @classmethod
    def of(cls, group: ChannelGroup, time: float) -> Thumbnail | None:
        """None for a frame so small that any region's window holds most of it."""
        shape = group.mask.shape
        if (step := -(-max(shape) // SIDE)) <= 2:
            return None
        window = Window(*(np.arange(0, side, step) for side in shape))
        values, _, known = read_group(replace(group, channels=group.channels[:1], source=None), window)
        plane = normalised_plane(values[..., 0], known)
        plane -= known * plane.sum() / max(int(np.count_nonzero(known)), 1)
        return cls(time, step, plane / (plane.std() + 1e-20), known)

    @cached_property
    def spectrum(self) -> Array:
        return np.fft.rfft2(self.plane * np.outer(*map(np.hanning, self.plane.shape)))

    def shift_to(self, other: Thumbnail, lines: tuple[Pixels, Pixels]) -> tuple[int, int]:
        """In the frame's pixels, by phase correlation; 0 unless it is far, and fits those lines."""
        shape = self.plane.shape
        if (shift := self._shifts.get(other.time)) is None:
            cross = other.spectrum * self.spectrum.conj()
            peak = np.fft.irfft2(cross / (np.sqrt(np.abs(cross)) + 1e-20), shape).argmax()
            down, across = (
                int(p + n // 2) % n - n // 2 for p, n in zip(divmod(peak, shape[1]), shape, strict=True)
            )
            shift = self._shifts[other.time] = down, across
        if max(map(abs, shift)) * self.step <= FLOW_REACH:
            return 0, 0
        rows, columns = (
            own[:: self.step] // self.step % side for own, side in zip(lines, shape, strict=True)
        )
        here, misfits = np.ix_(rows, columns), []
        for down, across in shift, (0, 0):
            there = np.ix_((rows + down).clip(0, shape[0] - 1), (columns + across).clip(0, shape[1] - 1))
            both = self.known[here] & other.known[there]
            misfits.append((self.plane[here] - other.plane[there])[both].var() if both.any() else np.inf)
        return (shift[0] * self.step, shift[1] * self.step) if misfits[0] < BETTER * misfits[1] else (0, 0)
