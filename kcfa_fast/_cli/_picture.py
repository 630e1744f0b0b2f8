"""An image file's content, whatever its format."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Format = Literal["PNG", "JPEG", "WebP", "TIFF"]

# "bands" is everything that only a TIFF can describe: multispectral, or with premultiplied alpha.
Model = Literal["grey", "RGB", "CMYK", "bands"]

# From stored to displayed, for each EXIF orientation: transpose?, then the row step and the column step.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True)
class Picture:
    """Pixels as they are displayed, with what is needed to write them back."""

    pixels: NDArray[Any]  # (rows, columns, channels)
    model: Model
    format: Format | None = None  # of the file that it came from
    alpha: int | None = None  # the channel that is opacity
    bits: int | None = None  # if fewer than the dtype's; up to 8 bits are stretched over 0..255
    orientation: int = 1
    dpi: tuple[float, float] | None = None
    icc: bytes | None = None
    exif: bytes | None = None  # from the TIFF header on, without the "Exif" prefix of JPEG
    nodata: float | None = None
    invalid: NDArray[np.bool_] | None = None  # (rows, columns, 1): a TIFF's internal mask
    geo_tags: tuple[Any, ...] = ()  # as tifffile's `extratags`
    tiff_layout: dict[str, Any] | None = None  # as arguments of `tifffile.imwrite`

    def colours(self) -> NDArray[Any]:
        """Return one grey or three RGB channels for looking at, in the pixels' own units."""
        if self.model == "CMYK":
            light = np.invert(self.pixels[..., :4]) / np.iinfo(self.pixels.dtype).max
            rgb: NDArray[Any] = light[..., :3] * np.invert(self.pixels[..., 3:4])
            return rgb.round().astype(self.pixels.dtype)
        return self.pixels[..., : 3 if self.pixels.shape[2] >= 3 else 1]

    def stored_samples(self) -> NDArray[Any]:
        """Return the pixels in the file's orientation, at the nearest level that `bits` can hold."""
        samples = as_stored(self.pixels, self.orientation)
        if self.bits is not None and self.bits < 8:
            step = level_step(self.bits)
            samples = (samples / step).round().astype(np.uint8) * np.uint8(step)
        return np.ascontiguousarray(samples)


def level_step(bits: int) -> int:
    """Return the distance between the levels of a sample of under 8 bits, stretched over 0..255."""
    return 255 // ((1 << bits) - 1)


def known_orientation(tag: int) -> int:
    """Return the orientation that viewers use: some cameras write 0, which counts as upright."""
    return int(tag) if tag in _ORIENTATIONS else 1


def as_displayed(stored: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a view of the stored pixels the way up that a viewer shows them."""
    transpose, row_step, column_step = _ORIENTATIONS[orientation]
    return (stored.swapaxes(0, 1) if transpose else stored)[::row_step, ::column_step]


def as_stored(displayed: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Undo `as_displayed`."""
    transpose, row_step, column_step = _ORIENTATIONS[orientation]
    flipped = displayed[::row_step, ::column_step]
    return flipped.swapaxes(0, 1) if transpose else flipped


def check_size(width: int, height: int, max_pixels: int) -> None:
    """Refuse a file by its header, before any pixel is decoded."""
    if width * height > max_pixels:
        raise ValueError(
            f"{width} x {height} is over the limit of {max_pixels} pixels; raise it with --max-pixels"
        )
