"""Class maps, whose values are labels. Each class's indicator is filled as a band, and the highest wins."""

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import PAD
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.types import Array, Bools, Floats, Pixels

from .window import Crop

MAX_CLASSES = 64  # in one crop of a map that is recognised
FEW_CLASSES = 16  # so few values are labels even if they only ever touch in order, unless they count up
FEW_COUNTS = 6  # and so few are labels even then
LEAST_REPEATS = 0.5  # the share of a class map's pixels that equal the one before, down and across
LEAST_KAPPA = 0.25  # how far that share must go from chance towards 1; sparse counts repeat by chance
PIXELS_PER_CLASS = 4  # known ones, at the least
MOST_RAMPS = 0.15  # the share of its jumps that go on rising or falling at the next pixel, as soft edges do
LEAST_SKIPS = 0.25  # the share of changes that skip a class, if the classes have no order
SAMPLE_PIXELS = 2048  # enough to tell most photographs at a glance
MAX_PLANES = 12  # further classes share planes, and the nearest known pixel tells them apart


def split_by_kind(crop: Crop, categorical: bool | None) -> list[tuple[list[int], bool]]:
    """Sets of the crop's channels, each with whether it is a class map. A stack may hold several, or both."""
    channels = list(range(crop.values.shape[2]))
    if categorical is not None:
        return [(channels, bool(categorical))]
    step = crop.usable.size // SAMPLE_PIXELS + 1
    likely = [c for c in channels if _could_be_labels(crop.values[::step, :, c], crop.usable[::step])]
    if likely == channels and _is_class_map(crop):
        return [(channels, True)]
    maps = [c for c in likely if len(channels) > 1 and _is_class_map(crop.select([c]))]
    numbers = [channel for channel in channels if channel not in maps]
    return [([channel], True) for channel in maps] + ([(numbers, False)] if numbers else [])


def _is_class_map(crop: Crop) -> bool:
    """Whether the known values are a few whole numbers, in constant patches with hard edges."""
    first, usable = crop.values[..., 0], crop.usable
    if first.dtype.kind == "b" or not _could_be_labels(first.T, usable.T):
        return False
    classes, codes = _number_classes(crop)
    most = min(MAX_CLASSES, np.count_nonzero(usable) / PIXELS_PER_CLASS)
    if not (1 < len(classes) <= most and _are_whole(classes) and _has_patches(codes, usable)):
        return False

    sequence = np.concatenate([codes[usable], codes.T[usable.T]])
    changes = np.flatnonzero(np.diff(sequence))
    before, after = sequence[changes], sequence[changes + 1]
    # Integers without gaps need no care, since rounding gives only values that exist.
    counts_up = first.dtype.kind != "f" and len(classes) > int(classes.max()) - int(classes.min())
    in_order = np.mean(np.abs(after - before) > 1) < LEAST_SKIPS
    if in_order and len(classes) > (FEW_COUNTS if counts_up else FEW_CLASSES):
        return False  # a gradient, or terraces
    levels = classes.astype(np.float64)
    levels /= (scale := np.abs(levels).max())
    steps = levels[after] - levels[before]
    jumps = np.abs(steps).max(axis=1) > 1.5 / scale
    ramps = (np.diff(changes) == 1) & ((steps[1:] * steps[:-1]).sum(axis=1) > 0) & (jumps[1:] | jumps[:-1])
    # Ordered zones have few jumps, all where they are narrow, so those say little.
    edges = len(changes) * LEAST_SKIPS if in_order else np.count_nonzero(jumps)
    hard_edged = np.count_nonzero(ramps) <= MOST_RAMPS * edges
    return bool(hard_edged or (len(classes) <= MAX_PLANES and jumps.mean() > 0.5))


def _could_be_labels(plane: Array, usable: Bools) -> bool:
    """A quick test of one channel, along its rows."""
    if not _repeats_along_rows(plane, usable):
        return False
    sequence = plane[usable]
    firsts = sequence[1:][sequence[1:] != sequence[:-1]]
    return _are_whole(firsts) and len(np.unique(firsts)) <= MAX_CLASSES


def _has_patches(codes: Pixels, usable: Bools) -> bool:
    chance = np.square(np.bincount(codes[usable]) / np.count_nonzero(usable)).sum()
    least = max(LEAST_REPEATS, chance + LEAST_KAPPA * (1 - chance))
    ways = (codes, usable), (codes.T, usable.T)  # A line has patches along itself only.
    return all(_repeats_along_rows(*way) for way in ways) and any(
        _repeats_along_rows(*way, least) for way in ways
    )


def _repeats_along_rows(plane: Array, usable: Bools, least: float = LEAST_REPEATS) -> bool:
    pairs = usable[:, 1:] & usable[:, :-1]
    repeats = np.count_nonzero(pairs & (plane[:, 1:] == plane[:, :-1]))
    return bool(repeats >= least * np.count_nonzero(pairs))


def _are_whole(values: Array) -> bool:
    """For floats, whether they are whole by choice: all the large ones are."""
    if values.dtype.kind != "f":
        return True
    return bool(((np.rint(values) == values) & (np.abs(values) < 2.0 ** np.finfo(values.dtype).nmant)).all())


def _number_classes(crop: Crop) -> tuple[Array, Pixels]:
    """The distinct known values as sorted rows, and each known pixel's place among them."""
    planes = [crop.values[..., channel][crop.usable] for channel in range(crop.values.shape[2])]
    starts = np.ones(len(planes[0]), bool)  # of runs, which are far fewer to sort than pixels
    starts[1:] = np.logical_or.reduce([plane[1:] != plane[:-1] for plane in planes])
    firsts = np.array([plane[starts] for plane in planes]).T
    numbers = np.zeros(len(firsts), np.intp)
    for column in firsts.T:
        distinct, inverse = np.unique(column, return_inverse=True)
        _, examples, numbers = np.unique(numbers * len(distinct) + inverse, True, True)
    codes = np.zeros(crop.usable.shape, np.intp)
    codes[crop.usable] = numbers[starts.cumsum() - 1]
    return firsts[examples], codes


class Indicators:
    """A canvas with a plane for each class of a crop, and the way back from it."""

    unit = 1.0

    def __init__(self, crop: Crop) -> None:
        self._classes, codes = _number_classes(crop)
        known, count = codes[crop.usable], len(self._classes)
        # Without patches there are no shapes to continue, and each pixel takes its nearest neighbour's value.
        planes = min(count, MAX_PLANES) if count <= MAX_CLASSES or _has_patches(codes, crop.usable) else 1
        by_size = np.argsort(-np.bincount(known), kind="stable")
        plane_of = self._plane_of = np.argsort(by_size) % planes
        self.canvas = Canvas.blank(planes, *crop.state.shape)
        self.canvas.state[INNER] = crop.state
        holes = tuple(self.canvas.hole_coordinates - PAD)
        self._candidates = np.empty((planes, len(self.canvas.holes)), np.int32)  # each plane's class
        own_plane = plane_of[codes]
        for number, plane in enumerate(self.canvas.planes[INNER]):
            members = crop.usable & (own_plane == number)
            plane[:] = members
            is_shared = number + planes < count
            self._candidates[number] = codes[_nearest(members, holes)] if is_shared else by_size[number]

    def planes(self, values: Array, usable: Bools) -> Floats:
        """The indicators of other values of the same channels. Classes that the crop lacks have none."""
        planes = np.zeros((len(self._candidates), *usable.shape), np.float32)
        if len(planes) > 1:
            for plane, label in zip(self._plane_of, self._classes, strict=True):
                planes[plane] += usable & (values == label).all(axis=2)
        return planes

    def values(self, filled: Floats) -> Array:
        """Each hole's likeliest class, as (C, N)."""
        return self._classes[self._candidates[filled.argmax(axis=0), np.arange(filled.shape[1])]].T

    def errors(self, filled: Floats, variance: Floats) -> Array:
        """The RMS difference of each channel from the other classes, weighted by their chances."""
        chances = np.maximum(filled, 0) + np.finfo(np.float32).tiny
        chosen = self.values(filled).astype(np.float64)
        squares = np.zeros_like(chosen)
        for chance, candidates in zip(chances / chances.sum(axis=0), self._candidates, strict=True):
            squares += chance * (self._classes[candidates].T - chosen) ** 2
        return np.sqrt(squares)


def _nearest(members: Bools, places: tuple[Pixels, ...]) -> tuple[Pixels, ...]:
    transform = import_lazily("scipy.ndimage").distance_transform_edt
    return tuple(lines[places] for lines in transform(~members, return_distances=False, return_indices=True))
