"""Filling a file's content, with what only a file knows: alpha, no-data and colour tables."""

from dataclasses import replace
from typing import Any

import numpy as np

import kcfa_fast
from kcfa_fast._core.options import Options
from kcfa_fast._core.tiles import flags_by_tiles
from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.loader import in_use
from kcfa_fast._pipeline.observation import Filled, Observation
from kcfa_fast._pipeline.tasks import Others, fill_images
from kcfa_fast._pipeline.validation import ChannelGroup

from .gaps import Windowed
from .holes import Holes
from .io.picture import Picture
lazy from .io.raster import Raster


def fill_picture(
    picture: Picture, holes: Holes, guide: ChannelGroup | None, options: dict[str, Any]
) -> Floats | None:
    """Fill a picture in place, and return the predicted error if ``options`` ask for it."""
    pixels, source = picture.pixels, holes.source
    mask = holes.groups[0][1]
    if any(own is not mask for _, own in holes.groups):
        mask = np.empty(pixels.shape, bool)
        for bands, own in holes.groups:
            mask[..., bands] = own[..., None]
    marks = np.broadcast_to(np.atleast_3d(mask), pixels.shape)
    if holes.gaps_left:
        every = range(pixels.shape[2])
        source = _without(
            source, pixels.shape, lambda box: (holes.gaps.read(box, every) & ~marks[box]).any(axis=2)
        )
    options = _with_texture(picture, holes, options)
    options = options | {"texture_from": holes.texture_from}
    if guide is not None:
        assert guide.hidden is not None
        options = options | {"guide": np.ma.MaskedArray(guide.image[:, :], guide.hidden[:, :])}

    if picture.alpha is not None:
        alpha, alpha_holes = pixels[..., picture.alpha], marks[..., picture.alpha]
        hidden = flags_by_tiles(alpha.shape, 0, lambda box: (alpha[box] == 0) & ~alpha_holes[box])
        if hidden.any() and alpha.any():  # An alpha that is zero all over is unused, as in many BMPs.
            # Hidden colour is no source for colour, but transparency is a source for alpha.
            opacity = _inpaint(alpha.copy(), alpha_holes, source, options)[0]
            error = _inpaint(pixels, mask, _without(source, alpha.shape, hidden.__getitem__), options)[1]
            alpha[...] = opacity
            return error
    return _inpaint(pixels, mask, source, options)[1]


def _with_texture(picture: Picture, holes: Holes, options: dict[str, Any]) -> dict[str, Any]:
    if options.get("method", "local") == "local" and "texture" not in options and holes.texture_from is None:
        if picture.is_measured or holes.are_gaps:
            return options | {"texture": False}
        if picture.dtype == np.uint8 and picture.model == "grey" and picture.alpha is not None:
            return options | {"texture": "deep"}  # Two channels would count as measurements.
    return options


def _without(source: Bools | None, shape: tuple[int, ...], barred: Any) -> Bools:
    return flags_by_tiles(
        shape, 0, lambda box: ~barred(box) if source is None else source[box] & ~barred(box)
    )


def _inpaint(pixels: Array, mask: Bools, source: Bools | None, options: dict[str, Any]) -> tuple[Array, Any]:
    result = kcfa_fast.inpaint(pixels, mask, source=source, channel_axis=2, out=pixels, **options)
    return result if options.get("return_error") else (result, None)


def fill_raster(
    raster: Raster, holes: Holes, guide: ChannelGroup | None, given: dict[str, Any]
) -> list[Filled]:
    """Only the windows round the holes are read."""
    image = observed(raster, holes, guide)
    fill_images(in_use(), [image], options_for(raster, holes, given), Others())
    return image.filled


def options_for(image: Raster | Picture, holes: Holes, given: dict[str, Any]) -> Options:
    given = given | {"texture_from": holes.texture_from is not None}
    if isinstance(image, Picture):
        return Options(**_with_texture(image, holes, given))
    options = Options(**given).for_measurements()
    return (
        replace(options, categorical=True)
        if image.has_colour_table and options.categorical is None
        else options
    )


def observed(image: Raster | Picture, holes: Holes, guide: ChannelGroup | None) -> Observation:
    """The image as the pipeline takes it. Gaps that are left, and hidden colour, are not learned from."""
    values = (
        image.pixels
        if isinstance(image, Picture)
        else Windowed.of_bands(image.shape, image.dtype, image.read)
    )
    hidden = Windowed.of_bands(image.shape, bool, holes.gaps.read) if holes.gaps_left else None
    groups = [
        ChannelGroup(values, bands, mask, holes.source, hidden, (), holes.texture_from)
        for bands, mask in holes.groups
    ]
    if isinstance(image, Picture) and image.alpha is not None and (alpha := values[..., image.alpha]).any():
        source = _without(holes.source, image.shape, lambda box: alpha[box] == 0)
        colours = [
            replace(g, channels=[c for c in g.channels if c != image.alpha], source=source) for g in groups
        ]
        groups = [g for g in colours if g.channels] + [
            replace(g, channels=[image.alpha]) for g in groups if image.alpha in g.channels
        ]
    return Observation(groups, guide)
