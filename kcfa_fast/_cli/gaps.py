"""The samples of a file that have no data, and which of them the options say to fill."""

import hashlib
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kcfa_fast._core.nodata import is_nodata
from kcfa_fast._core.tiles import flags_by_tiles, tiles
from kcfa_fast._core.types import Array, Bools, Box

from .arguments import PERIODIC
from .io.picture import Picture
lazy from .io.raster import Raster

_MOST_RUNS = 4  # of columns that are read one by one


class Windowed:
    """An array whose parts are computed or read when they are indexed, by two slices or by ``np.ix_``."""

    def __init__(self, shape: tuple[int, ...], dtype: Any, read: Callable[..., Array]) -> None:
        self.shape, self.dtype, self._read = shape, np.dtype(dtype), read

    @classmethod
    def of_bands(cls, shape: tuple[int, ...], dtype: Any, read: Callable[[Box, Sequence[int]], Array]) -> Any:
        """With a third axis, of which only the bands that are indexed are read."""
        return cls(shape, dtype, lambda box, bands=range(shape[2]): read(box, bands))

    def __getitem__(self, index: tuple[Any, ...]) -> Array:
        bands = [np.ravel(chosen).tolist() for chosen in index[2:]]
        if isinstance(index[0], slice):
            rows, columns = (
                slice(*side.indices(n)[:2]) for side, n in zip(index[:2], self.shape, strict=False)
            )
            return self._read((rows, columns), *bands)
        down, across = (_runs(lines.ravel()) for lines in index[:2])
        if len(across) > _MOST_RUNS:  # a sample of the columns
            return np.vstack(
                [self._read((rows, slice(0, self.shape[1])), *bands)[:, index[1].ravel()] for rows in down]
            )
        return np.vstack(
            [np.hstack([self._read((rows, columns), *bands) for columns in across]) for rows in down]
        )


def _runs(lines: Array) -> list[slice]:
    return [
        slice(int(run[0]), int(run[-1]) + 1)
        for run in np.split(lines, np.flatnonzero(np.diff(lines) != 1) + 1)
    ]


class BandGroup(NamedTuple):
    """Bands that have the same gaps."""

    bands: list[int]
    gaps: Windowed | None  # None if they have none
    gap_count: int


class Gaps:
    """NaN, infinity, what GDAL masks, and the value of ``--nodata``."""

    def __init__(self, image: Raster | Picture, nodata: float | None) -> None:
        self._image, self._nodata = image, nodata
        # Whether the file can have any.
        self.possible = not isinstance(image, Picture) or image.dtype.kind == "f" or nodata is not None

    def read(self, box: Box, bands: Sequence[int]) -> Bools:
        """As (rows, columns, bands)."""
        image = self._image
        # In a photograph one channel at 0 or 255 is just a colour. Elsewhere each band has its own gaps.
        is_photograph = image.is_rgb and image.dtype.kind == "u"
        wanted = range(image.shape[2]) if is_photograph else bands
        values = image.read(box, wanted)
        gaps = np.zeros(values.shape, bool) if isinstance(image, Picture) else image.masked(box, wanted)
        if self._nodata is not None:
            gaps |= is_nodata(values, self._nodata)
        if is_photograph:  # A picture's further channel is alpha, but a raster's may be any band.
            gaps[..., : None if isinstance(image, Picture) else 3] = (
                gaps[..., 0] & gaps[..., 1] & gaps[..., 2]
            )[..., None]
        if values.dtype.kind == "f":
            gaps |= ~np.isfinite(values)
        return gaps[..., list(bands)] if is_photograph else gaps

    def groups(self) -> list[BandGroup]:
        """Found in one pass over the file."""
        shape, bands = self._image.shape, list(range(self._image.shape[2]))
        if not self.possible:
            return [BandGroup(bands, None, 0)]
        digests, counts = [hashlib.sha256() for _ in bands], [0] * len(bands)
        rows, columns = np.zeros(shape[0], bool), np.zeros(shape[1], bool)
        for box in tiles(shape, max(1024 // int(len(bands) ** 0.5), 64)):
            gaps = self.read(box, bands)
            if gaps.any():
                rows[box[0]] = columns[box[1]] = True
                for band in bands:
                    digests[band].update(np.packbits(gaps[..., band]).tobytes())
                    counts[band] += int(np.count_nonzero(gaps[..., band]))
        alike: dict[bytes, list[int]] = {}
        for band in bands:
            alike.setdefault(digests[band].digest(), []).append(band)

        def plane(band: int) -> Windowed:
            def read(box: Box) -> Bools:
                if rows[box[0]].any() and columns[box[1]].any():
                    return self.read(box, [band])[..., 0]
                return np.zeros((len(rows[box[0]]), len(columns[box[1]])), bool)

            return Windowed(shape[:2], bool, read)

        return [
            BandGroup(same, plane(same[0]) if counts[same[0]] else None, counts[same[0]])
            for same in alike.values()
        ]


def chosen_gaps(gaps: Windowed, arguments: Namespace, outside: Bools | None = None) -> Bools:
    """In a stack, ``outside`` says which are left."""
    from kcfa_fast.masks import inner_gaps, narrow_gaps  # They import SciPy, which most runs do not need.

    if outside is not None:
        chosen = flags_by_tiles(gaps.shape, 0, lambda box: gaps[box] & ~outside[box])
    else:
        chosen = (
            flags_by_tiles(gaps.shape, 0, gaps.__getitem__) if arguments.fill_outside else inner_gaps(gaps)
        )
    if (
        arguments.periodic is not None and outside is None
    ):  # A hole across the seam is enclosed once the seam is moved.
        shift = [
            length // 2 * wraps
            for length, wraps in zip(gaps.shape, PERIODIC[arguments.periodic], strict=True)
        ]
        chosen |= np.roll(inner_gaps(np.roll(gaps[:, :], shift, (0, 1))), [-side for side in shift], (0, 1))
    return chosen if arguments.max_gap is None else narrow_gaps(chosen, arguments.max_gap)
