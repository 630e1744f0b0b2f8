"""From a job's files and options to the pixels to fill and the pixels to learn from."""

from argparse import Namespace
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kcfa_fast._core.tiles import flags_by_tiles, tiles
from kcfa_fast._core.types import Bools, Box

from . import io, masks
from .gaps import Gaps, Windowed, chosen_gaps
from .io.picture import Picture
from .jobs import FileJob
from .report import CommandError, errors_for, print_message
lazy from .io.raster import Raster

_DOUBTFUL_SHARE = 0.25  # with this much erased, the rest of a sheet could as well be strokes
_NEAR_COLOUR = 60  # levels; about what JPEG does to a stroke


class MaskFile:
    """A mask's pages, kept as bits while the image is decoded."""

    def __init__(self, path: Path, pages: list[Bools], position: dict[str, Any]) -> None:
        self.path, self.position = path, position
        self.pages = [(np.packbits(page, axis=1), page.shape) for page in pages]
        self.share = float(np.mean([np.count_nonzero(page) / page.size for page in pages]))

    def flags(self, page: int) -> Bools:
        bits, shape = self.pages[page % len(self.pages)]

        def unpacked(box: Box) -> Bools:
            rows, columns = box  # Tiles start on whole bytes.
            part = bits[rows, columns.start // 8 : -(-columns.stop // 8)]
            return np.unpackbits(part, axis=1, count=columns.stop - columns.start).view(bool)

        return flags_by_tiles(shape, 0, unpacked)


class Holes(NamedTuple):
    """What to fill in one page or raster."""

    groups: list[tuple[list[int], Bools]]  # bands, and the holes that they share
    source: Bools | None
    gaps: Gaps
    are_gaps: bool  # whether the data itself marks the holes, and nobody painted them
    gaps_left: int  # in the band that has most
    texture_from: Bools | None

    @property
    def summary(self) -> tuple[bool, int]:
        """Whether there are any, and how many gaps are left where the user may have expected none."""
        return any(holes.any() for _, holes in self.groups), self.gaps_left * self.are_gaps


class HoleFinder:
    """Applies the options to each job, decoding a mask that they share only once."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._outside: Bools | None = None  # the no-data to leave in all the images of a stack
        self.mask = lru_cache(maxsize=1)(self._read_mask)
        self._limits = [
            path and self._read(path, None) for path in (arguments.source, arguments.texture_from)
        ]
        if arguments.mask is not None and not arguments.mask.is_dir():
            self.mask(arguments.mask)  # A bad one fails here, not once for each image.

    def survey(self, images: Iterable[tuple[str, Raster | Picture]]) -> None:
        """Check that the named images of a stack are alike, and find the outer no-data that they all have.

        Any other gap is filled, since another image shows it, even if it lies on the border.
        """
        arguments, common = self._arguments, None
        fills_gaps = arguments.nodata is not None or (arguments.mask is None and arguments.mask_color is None)
        for number, (name, image) in enumerate(images):
            size = f"{image.shape[1]} x {image.shape[0]} x {image.shape[2]} {image.dtype.name}"
            if not number:
                first, first_size, position = name, size, getattr(image, "position", {})
            if size != first_size:
                raise CommandError(f"{name}: is {size}, but {first} is {first_size}")
            if not isinstance(image, Picture) and not image.covers_same_place(position, image.shape):
                raise CommandError(f"{name}: is of another place or projection than {first}; warp it first")
            if fills_gaps and (gaps := Gaps(image, arguments.nodata)).possible:
                common = np.ones(image.shape[:2], bool) if common is None else common
                for box in filter(lambda box: common[box].any(), tiles(image.shape)):
                    common[box] &= gaps.read(box, range(image.shape[2])).any(axis=2)
        if common is not None:
            self._outside = common & ~chosen_gaps(Windowed(common.shape, bool, common.__getitem__), arguments)

    def find(self, job: FileJob, image: Raster | Picture, page: int = 0, pages: int = 1) -> Holes:
        arguments, gaps = self._arguments, Gaps(image, self._arguments.nodata)
        marked = None
        if job.mask is not None:
            marked = _fitted(self.mask(job.mask), job, image, page, pages)
        elif arguments.mask_color is not None:
            marked = self._marked(job.image, image, arguments.mask_color)
            marked = ~marked if arguments.invert else marked
        elif isinstance(image, Picture) and image.alpha is not None and arguments.nodata is None:
            marked = erased if (erased := masks.erased(image)).any() else None
        if marked is None and not gaps.possible:
            raise ValueError("nothing says what to fill; give MASK, --mask-color or --nodata")

        groups, most_left = [], 0
        for bands, own_gaps, count in gaps.groups():
            holes = np.zeros(image.shape[:2], bool) if marked is None else marked
            if own_gaps is not None and (marked is None or arguments.nodata is not None):
                holes = chosen_gaps(own_gaps, arguments, self._outside)
                if marked is not None:
                    holes = _union(holes, marked)
            if arguments.dilate:
                holes = masks.dilated(holes, arguments.dilate)
            if own_gaps is not None:
                filled = (
                    np.count_nonzero(own_gaps[b] & holes[b]) for b in tiles(holes.shape) if holes[b].any()
                )
                most_left = max(most_left, count - int(sum(filled)))
            groups.append((bands, holes))
        source, texture_from = (
            None if mask is None else _fitted(mask, job, image, page, pages) for mask in self._limits
        )
        return Holes(groups, source, gaps, marked is None, most_left, texture_from)

    def _marked(self, path: Path, image: Raster | Picture, colour: tuple[int, ...] | None) -> Bools:
        if colour is None:
            marked = masks.marked(image)
            if (
                isinstance(image, Picture)
                and image.alpha is not None
                and np.count_nonzero(marked) > _DOUBTFUL_SHARE * marked.size
                and not image.pixels[..., image.alpha].any(where=marked)
            ):
                print_message(f"{path}: its transparent parts are taken as the mask; if not, see --invert")
            return marked
        if self._arguments.tolerance is not None:
            return masks.coloured(image, colour, self._arguments.tolerance)
        if isinstance(image, Picture) and image.format in ("JPEG", "video"):
            cause = "JPEG does not keep" if image.format == "JPEG" else "few videos keep"
            raise ValueError(f"{cause} colours exact; give --tolerance, such as {_NEAR_COLOUR}")
        exact = masks.coloured(image, colour, 0)
        if missed := np.count_nonzero(masks.coloured(image, colour, _NEAR_COLOUR)) - np.count_nonzero(exact):
            print_message(
                f"{path}: {missed} pixels nearly have that colour; --tolerance {_NEAR_COLOUR} takes them"
            )
        return exact

    def _read(self, path: Path, colour: tuple[int, ...] | None, invert: bool = False) -> MaskFile:
        with io.opened(path, self._arguments.max_pixels) as content, errors_for(path):
            pages = [
                self._marked(path, page, colour)
                for page in (content if isinstance(content, list) else [content])
            ]
            position = {} if isinstance(content, list) else content.position
        return MaskFile(path, [~page for page in pages] if invert else pages, position)

    def _read_mask(self, path: Path) -> MaskFile:
        mask = self._read(path, self._arguments.mask_color, self._arguments.invert)
        share = mask.share
        advice = "for coloured strokes, see --mask-color"
        if self._arguments.mask.is_dir() and (
            self._arguments.stack not in (None, "batch") or io.is_video(self._arguments.image)
        ):
            return mask  # The other frames can fill one that is mostly or wholly lost.
        if share == 1:
            raise CommandError(f"{path}: marks every pixel, so nothing is left to learn from; {advice}")
        if share > 0.5:
            print_message(
                f"{path}: marks {share:.0%} of the pixels; if that is wrong, see --invert, or {advice}"
            )
        return mask


def _union(one: Bools, other: Bools) -> Bools:
    return flags_by_tiles(one.shape, 0, lambda box: one[box] | other[box])


def _fitted(mask: MaskFile, job: FileJob, image: Raster | Picture, page: int, pages: int) -> Bools:
    """The mask's flags for one page, at that page's size."""
    if len(mask.pages) not in (1, pages):
        raise ValueError(f"has {pages} page{'s' * (pages > 1)}, but {mask.path} has {len(mask.pages)}")
    flags = mask.flags(page)
    if not isinstance(image, Picture) and not image.covers_same_place(mask.position, flags.shape):
        raise ValueError(
            f"{mask.path} is of another place or projection; warp it to this raster's grid first"
        )
    (height, width), (rows, columns) = image.shape[:2], flags.shape
    if (rows, columns) == (height, width):
        return flags
    # Resizing may round each side of the smaller one by a pixel.
    if abs(height * columns - width * rows) >= max(height, width, rows, columns):
        raise ValueError(f"is {width} x {height} as displayed, but {mask.path} is {columns} x {rows}")
    if not page:
        print_message(f"{job.image}: {mask.path} is scaled from {columns} x {rows} to {width} x {height}")
    return masks.scaled(flags, image.shape)
