"""Reading the part of the image that a region is filled from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcfa_fast._core.boxes import bounding_box, grow
from kcfa_fast._core.constants import EXCLUDED, HOLE, KNOWN
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.nodata import has_data
from kcfa_fast._core.types import Array, Bools, Box, Bytes, Periodic, Pixels

from .regions import CONTEXT, OVERLAP, Region
from .validation import ChannelGroup

ENOUGH_KNOWN = 256  # a window grows until it has about one patch's worth of pixels to learn from
SOURCE_BLOCK = 32  # side of the blocks in which a distant source is looked for


@dataclass(frozen=True)
class RegionResult:
    """The values for the missing pixels of a region's core."""

    core: Box
    channels: list[int]
    pixels: Array  # (N,), flat indices into the core
    values: Array  # (C, N)

    @property
    def places(self) -> tuple[Pixels, Pixels]:
        """The pixels' rows and columns in the core."""
        pixels, width = self.pixels.astype(np.intp), self.core[1].stop - self.core[1].start
        rows = pixels // width
        return rows, pixels - rows * width

    def select(self, channels: list[int]) -> RegionResult:
        if channels == self.channels:
            return self
        return RegionResult(
            self.core, channels, self.pixels, self.values[list(map(self.channels.index, channels))]
        )

    def overlay(self, window: Window, shape: tuple[int, ...], values: Array, usable: Bools) -> None:
        """Copy the fill into a window's arrays, wherever it shows those pixels of an image of that shape."""
        numbers = np.full([side.stop - side.start for side in self.core], -1, np.int32)
        numbers.put(self.pixels, np.arange(len(self.pixels)))
        rows, columns = (
            lines % length - side.start
            for lines, length, side in zip(window.lines, shape, self.core, strict=False)
        )
        down = np.flatnonzero((rows >= 0) & (rows < numbers.shape[0]))
        across = np.flatnonzero((columns >= 0) & (columns < numbers.shape[1]))
        shown = numbers.take(rows[down], axis=0).take(columns[across], axis=1).ravel()
        places = np.flatnonzero(shown >= 0)
        y = places // max(len(across), 1)
        y, x = down[y], across[places - y * len(across)]
        for channel, fills in enumerate(self.values.take(shown[places], axis=1)):
            values[..., channel][y, x] = fills
        usable[y, x] = True

    def write(self, image: Array) -> None:
        rows, columns = self.places
        rows, columns = rows + self.core[0].start, columns + self.core[1].start
        if image.flags.c_contiguous and type(image) is np.ndarray:  # flat indices are twice as fast
            flat, starts = image.reshape(-1), (rows * image.shape[1] + columns) * image.shape[2]
            for channel, values in zip(self.channels, self.values, strict=True):
                flat[channel:][starts] = values
        else:
            image[rows, columns, np.array(self.channels)[:, None]] = self.values


@dataclass(frozen=True)
class Window:
    """Some rows and columns of the image, in rising order. On a periodic axis they may pass its edges."""

    rows: Pixels
    columns: Pixels

    @classmethod
    def of(cls, box: Box) -> Window:
        return cls(np.arange(box[0].start, box[0].stop), np.arange(box[1].start, box[1].stop))

    def joined(self, other: Window) -> Window:
        """Both windows, without the rows and columns that lie between them."""
        return Window(np.union1d(self.rows, other.rows), np.union1d(self.columns, other.columns))

    def locate(self, box: Box) -> Box:
        """The place of a box of the image in the window."""
        top, bottom = self.rows.searchsorted((box[0].start, box[0].stop)).tolist()
        left, right = self.columns.searchsorted((box[1].start, box[1].stop)).tolist()
        return slice(top, bottom), slice(left, right)

    def read(self, array: Array, channels: list[int] | None = None) -> Array:
        """The window's part of an array, or of some of its channels; a view where that is possible."""
        (top, bottom), (left, right) = ((lines.item(0), lines.item(-1) + 1) for lines in self.lines)
        is_inside = top >= 0 and left >= 0 and bottom <= array.shape[0] and right <= array.shape[1]
        chosen = () if channels is None else (channels,)
        if is_inside and (len(self.rows), len(self.columns)) == (bottom - top, right - left):
            return array[(slice(top, bottom), slice(left, right), *chosen)]
        return array[np.ix_(self.rows % array.shape[0], self.columns % array.shape[1], *chosen)]

    @property
    def lines(self) -> tuple[Pixels, Pixels]:
        return self.rows, self.columns


@dataclass(frozen=True)
class Crop:
    """What a window shows of a layer."""

    window: Window
    values: Array  # (H, W, C), in the image's dtype
    usable: Bools  # the pixels that may be learned from
    state: Bytes  # KNOWN, HOLE or EXCLUDED

    def select(self, channels: list[int]) -> Crop:
        whole = len(channels) == self.values.shape[2]
        return self if whole else Crop(self.window, self.values[..., channels], self.usable, self.state)


def read_group(group: ChannelGroup, window: Window) -> tuple[Array, Bools, Bools]:
    """A window's values, and its missing and its usable pixels."""
    channels = None if len(group.channels) == group.image.shape[2] else group.channels
    values = window.read(group.image, channels)
    missing = window.read(group.mask) != group.mask.dtype.type(0)
    usable = ~missing
    if group.source is not None:
        usable &= window.read(group.source) != 0
    for plane in range(values.shape[2] if values.dtype.kind == "f" or group.nodata else 0):
        usable &= has_data(values[..., plane], group.nodata)
    if group.hidden is not None:
        for hidden in np.moveaxis(window.read(group.hidden, channels), 2, 0):
            usable &= ~hidden
    return values, missing, usable


class Reader:
    """Reads the crops of one layer."""

    def __init__(self, group: ChannelGroup, periodic: Periodic) -> None:
        self._group, self._periodic, self._shape = group, periodic, group.mask.shape

    def crop(self, region: Region, earlier: Sequence[RegionResult]) -> Crop:
        """The region with its context, in which the earlier fills count as known."""
        filled = grow(region.core, region.overlap, self._shape, self._periodic)
        box = region.core
        if region.overlap > OVERLAP:
            box = bounding_box(Window.of(filled).read(self._group.mask), filled)
        near = Window.of(grow(box, region.context, self._shape, self._periodic))
        if self._textures is not None:
            near = self._textures._with_enough_known(near, region)[0]
        window, values, missing, usable = self._with_enough_known(near, region)
        if earlier:
            values = values.copy()
            for fill in earlier:
                fill.overlay(window, self._shape, values, usable)
            missing &= ~usable
        state = ~usable * np.uint8(EXCLUDED - KNOWN)
        holes = window.locate(filled)
        state[holes] -= missing[holes] * np.uint8(EXCLUDED - HOLE)
        return Crop(window, values, usable, state)

    @cached_property
    def _textures(self) -> Reader | None:
        """One that knows only the pixels of ``texture_from``, and so finds them however far away."""
        group = self._group
        if group.texture_from is None:
            return None
        reader = Reader(replace(group, source=group.texture_from, texture_from=None), self._periodic)
        if not reader.has_known():
            raise ValueError("texture_from marks no known pixel (non-zero means that it may be copied)")
        return reader

    def has_known(self) -> bool:
        """Whether any pixel may be learned from. A sample usually tells."""
        sample = Window(*(np.arange(0, length, SOURCE_BLOCK) for length in self._shape))
        return bool(read_group(self._group, sample)[2].any() or self._usable_counts.any())

    def _read(self, window: Window) -> tuple[Window, Array, Bools, Bools]:
        return window, *read_group(self._group, window)

    def _with_enough_known(self, near: Window, region: Region) -> tuple[Window, Array, Bools, Bools]:
        """Read the window, joined to the nearest known pixels if it has too few of its own."""
        wanted = ENOUGH_KNOWN
        if self._group.source is not None and region.context > CONTEXT:
            # A deep hole needs a fair sample of a distant source, not a sliver of its edge.
            wanted = max(wanted, int(np.count_nonzero(self._group.mask[region.core])))
        parts, reach = self._read(near), CONTEXT
        while np.count_nonzero(parts[3]) < wanted:
            if len(near.rows) >= self._shape[0] and len(near.columns) >= self._shape[1] and parts[3].any():
                break
            row, column = ((side.start + side.stop) // 2 // SOURCE_BLOCK for side in region.core)
            rows, columns = (
                slice(line * SOURCE_BLOCK, (line + 1) * SOURCE_BLOCK)
                for line in self._nearest_usable[:, row, column].tolist()
            )
            parts = self._read(near.joined(Window.of(grow((rows, columns), reach, self._shape))))
            if np.count_nonzero(parts[3]) >= self._usable_counts.sum():
                break
            reach *= 2
        return parts

    @cached_property
    def _usable_counts(self) -> Array:
        """The number of usable pixels in each block of the whole image."""
        height, width = self._shape
        counts = []
        for top in range(0, height, SOURCE_BLOCK):
            usable = self._read(Window.of((slice(top, min(top + SOURCE_BLOCK, height)), slice(0, width))))[3]
            counts.append(np.add.reduceat(usable.sum(axis=0, dtype=np.int16), range(0, width, SOURCE_BLOCK)))
        return np.array(counts)

    @cached_property
    def _nearest_usable(self) -> Array:
        """For each block, the row and column of the nearest one that has usable pixels."""
        if not self._usable_counts.any():
            cause = (
                "the mask covers every pixel"
                if self._group.mask.all()
                else "each pixel outside the mask is NaN, infinite, no-data or outside source"
            )
            if len(self._group.channels) < self._group.image.shape[2]:
                cause += f" of channels {self._group.channels}"
            raise ValueError(f"nothing is known to fill from: {cause} (in a mask, non-zero means missing)")
        transform = import_lazily("scipy.ndimage").distance_transform_edt
        return transform(self._usable_counts == 0, return_distances=False, return_indices=True)
