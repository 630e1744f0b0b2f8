"""Which pixels a mask file marks. To miss a marked pixel is worse than to fill one too many."""

from collections.abc import Callable

import numpy as np

from kcfa_fast._core.tiles import flags_by_tiles, tiles
from kcfa_fast._core.types import Array, Bools, Box

from .gaps import Gaps
from .io.picture import Picture
lazy from .io.raster import Raster

_PHOTOGRAPH_LEVELS = 32  # a drawn mask has most of its pixels on fewer
_SAMPLE_PIXELS = 1 << 20
_LEAST_STROKE = 64  # levels; under this the values are labels, not light
_RINGING_REACH = 16  # pixels: the side of a JPEG's largest block
_RIPPLES = 0.005  # peaks for each faint pixel, if those are ringing and no soft edge
_UNEVEN = 0.1  # the share of faint pixels beside a slightly different one, if they are no labels
_SOFT_EDGES = 0.08  # the share of the steps across an outline that have a half-tone, if it was anti-aliased


def marked(mask: Raster | Picture) -> Bools:
    """Return what a mask file marks: codes, bright pixels, strokes on a clear layer, or erased parts."""
    if not isinstance(mask, Picture):
        bands, gaps = range(3 if mask.is_rgb else mask.shape[2]), Gaps(mask, None)
        return flags_by_tiles(
            mask.shape, 0, lambda b: ((mask.read(b, bands) != 0) & ~gaps.read(b, bands)).any(axis=2)
        )

    def brightness(box: Box) -> Array:
        """The largest channel, so that a red or blue stroke counts as much as a white one."""
        colours = mask.colours(box)
        return np.nan_to_num(np.maximum.reduce([colours[..., i] for i in range(colours.shape[2])]))

    alpha = None if mask.alpha is None else mask.pixels[..., mask.alpha]
    if alpha is None or alpha.min() == alpha.max():
        sample = brightness(_sample(mask))
        if is_coloured(mask) and _is_photograph(sample) and np.median(sample) > sample.max() / 8:
            raise ValueError(
                "is a colour picture; name its strokes' colour with --mask-color and --tolerance"
            )
        return _above_background(mask.shape, brightness)
    full = alpha.max()
    opaque = alpha[_sample(mask)] > full / 2
    if opaque.mean() <= 0.5:  # strokes of any colour on a transparent layer
        return _above_background(mask.shape, alpha.__getitem__)
    if not _is_photograph(brightness(_sample(mask))[opaque]):  # black and white, with a transparent margin?
        bright = _above_background(mask.shape, lambda box: brightness(box) * (alpha[box] > full / 2))
        if bright.any() and bright[_sample(mask)].sum() < opaque.sum() / 2:
            return bright
    return erased(mask)


def erased(picture: Picture) -> Bools:
    """Return the pixels that are less opaque than the most."""
    alpha = picture.pixels[..., picture.alpha]
    full = alpha.max()
    return flags_by_tiles(alpha.shape, 0, lambda box: alpha[box] < full)


def coloured(picture: Raster | Picture, colour: tuple[int, ...], tolerance: int) -> Bools:
    """Return the visible pixels within ``tolerance`` of an 8-bit RGB colour, in every channel."""
    if picture.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"--mask-color needs 8 or 16 bits, not {picture.dtype}; use --nodata")
    level = np.iinfo(picture.dtype).max // 255
    wanted, reach = np.array(colour) * level, tolerance * level

    def matches(box: Box) -> Bools:
        visible: Bools | bool = True
        if not isinstance(picture, Picture):
            colours = picture.read(box, range(3 if picture.shape[2] >= 3 else 1))
        else:
            colours = picture.colours(box)
            visible = picture.alpha is None or picture.pixels[box][..., picture.alpha] > 0
        return ((colours >= wanted - reach) & (colours <= wanted + reach)).all(axis=2) & visible

    return flags_by_tiles(picture.shape, 0, matches)


def is_coloured(picture: Picture) -> bool:
    colours = picture.colours(_sample(picture))
    return bool(colours.shape[2] == 3 and np.ptp(colours, axis=2).max() > colours.max() / 4)


def scaled(mask: Bools, shape: tuple[int, ...]) -> Bools:
    """Resize a mask. A pixel is marked if it overlaps any that was."""
    for length in shape[:2]:
        edges = np.arange(length + 1) * len(mask)
        firsts, lasts = edges[:-1] // length, (edges[1:] - 1) // length
        resized = np.zeros((length, mask.shape[1]), bool)
        for row in np.flatnonzero(mask.any(axis=1)).tolist():
            resized[lasts.searchsorted(row) : firsts.searchsorted(row, "right")] |= mask[row]
        mask = resized.T
    return mask


def dilated(mask: Bools, reach: int) -> Bools:
    """Grow a mask, diagonally too."""
    from scipy.ndimage import maximum_filter

    reach = min(reach, max(mask.shape))
    return flags_by_tiles(
        mask.shape, reach, lambda b: maximum_filter(mask[b], 2 * reach + 1) if mask[b].any() else mask[b]
    )


def _sample(picture: Picture) -> Box:
    step = slice(None, None, int((picture.shape[0] * picture.shape[1] / _SAMPLE_PIXELS) ** 0.5) + 1)
    return step, step


def _is_photograph(brightness: Array) -> bool:
    counts = np.sort(np.histogram(brightness, 256)[0])
    return bool(counts[-_PHOTOGRAPH_LEVELS:].sum() < 0.9 * brightness.size)


def _above_background(shape: tuple[int, ...], values: Callable[[Box], Array]) -> Bools:
    """Every value but the background's, however faint, unless the faint ones are a lossy format's ringing."""
    ranges = np.array([(part.min(), part.max()) for part in map(values, tiles(shape))])
    low, top = ranges.min().item(), ranges.max().item()
    if ranges.dtype != np.uint8 or top - low < _LEAST_STROKE:
        background = low if 0 < low < top / 2 else 0
        return flags_by_tiles(shape, 0, lambda box: values(box) != background)

    def contrasts(box: Box) -> tuple[Array, Array]:
        """The values over the background, and the largest within the reach of ringing."""
        part = values(box) - np.uint8(low)
        if np.count_nonzero(part) == np.count_nonzero(part == top - low):
            return part, part  # Only half-tones need judging.
        from scipy.ndimage import maximum_filter

        return part, np.maximum(maximum_filter(part, 2 * _RINGING_REACH + 1), (top - low) // 16)

    faint = uneven = mottled = halftones = outline = 0
    peaks: list[int] = []
    for part, near in map(contrasts, tiles(shape)):
        if (is_faint := (part > 0) & (part <= near // 4)).any():
            faint += int(np.count_nonzero(is_faint))
            uneven += _small_steps(part, is_faint)
            mottled += _small_steps(part, part > (top - low) // 2)
            outline += sum(int(np.count_nonzero(np.diff(part > near // 2, axis=axis))) for axis in (0, 1))
            halftones += int(
                np.count_nonzero((part > near // 3) & (part < near - near // 3) & (near >= _LEAST_STROKE))
            )
            peaks += _peaks(part, is_faint)
    is_veiled = faint > shape[0] * shape[1] / 2  # Coarse compression can lift the whole background.
    ripples = len(peaks) > _RIPPLES * faint and uneven > _UNEVEN * faint
    is_soft = halftones > _SOFT_EDGES * outline
    # Lossy compression leaves peaks among the faint pixels, and never leaves a stroke quite flat.
    if not (mottled or is_soft) or not (
        ripples or (peaks and is_veiled) or (not halftones and mottled > _UNEVEN * outline)
    ):
        return flags_by_tiles(shape, 0, lambda box: values(box) > low)

    def strokes(box: Box) -> Bools:
        part, near = contrasts(box)
        return part > np.maximum(
            np.minimum(near // 4, max(peaks)) if is_soft else near // 3, (top - low) // 32
        )

    flags = flags_by_tiles(shape, _RINGING_REACH, strokes)
    return dilated(flags, 1) if is_soft else flags  # The last of a soft edge is lost among the ripples.


def _small_steps(values: Array, among: Bools) -> int:
    """How many pairs of neighbours differ by a few levels, as a label's pixels never do."""
    count = 0
    for levels, flags in (values, among), (values.T, among.T):
        steps = np.abs(np.diff(levels.astype(np.int16)))
        count += int(np.count_nonzero(flags[:, 1:] & flags[:, :-1] & (steps > 0) & (steps < 4)))
    return count


def _peaks(values: Array, among: Bools) -> list[int]:
    """The heights of the regional maxima. A soft edge has none, since it rises all the way to its stroke."""
    from scipy import ndimage

    tops = among & (values == ndimage.maximum_filter(values, 3))
    labels, count = ndimage.label(tops, np.ones((3, 3)))
    heights = np.zeros(count + 1, np.uint8)
    heights[labels[tops]] = values[tops]
    heights[labels[tops & (ndimage.maximum_filter(values * ~tops, 3) == values)]] = 0  # terraces of a slope
    return heights[heights > 0].tolist()
