"""An image file's content, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kcfa_fast._core.types import Box

_SRGB_GAMMA = 45455  # as PNG stores it
_USUAL_BANDS = 4  # the limit on pixels allows each this many

# "bands" is everything that only a TIFF can describe: multispectral, or with premultiplied alpha.
ColourModel = Literal["grey", "RGB", "CMYK", "bands"]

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
    model: ColourModel
    format: str | None = None  # of the file that it came from
    alpha: int | None = None  # the channel that is opacity
    bits: int | None = None  # if fewer than the dtype's; up to 8 bits are stretched over 0..255
    orientation: int = 1
    dpi: tuple[float, float] | None = None
    icc: bytes | None = None
    exif: bytes | None = None  # from the TIFF header on, without the "Exif" prefix of JPEG
    png_chunks: Sequence[tuple[bytes, bytes]] = ()  # names and contents: colour space, author and copyright
    is_measured: bool = False  # a microscope's, which gets no texture
    tiff_layout: dict[str, Any] | None = None  # as arguments of `tifffile.imwrite`

    @classmethod
    def of(
        cls, pixels: NDArray[Any], format: str | None = None, is_cmyk: bool = False, **rest: Any
    ) -> Picture:
        """A picture of grey, RGB or CMYK pixels, whose one further channel, if any, is alpha."""
        pixels = np.atleast_3d(pixels)
        model: ColourModel = "CMYK" if is_cmyk else "grey" if pixels.shape[2] < 3 else "RGB"
        colours = {"grey": 1, "RGB": 3, "CMYK": 4}[model]
        return cls(pixels, model, format, colours if pixels.shape[2] > colours else None, **rest)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pixels.dtype

    @property
    def is_rgb(self) -> bool:
        return self.model == "RGB"

    @property
    def has_png_colour_space(self) -> bool:
        """Whether it would look different without its chunks, since they do not say sRGB."""
        chunks = dict(self.png_chunks)
        gamma = int.from_bytes(chunks.get(b"gAMA", b""), "big")
        return b"cICP" in chunks or (self.icc is None and abs((gamma or _SRGB_GAMMA) - _SRGB_GAMMA) > 1000)

    def read(self, box: Box, bands: Sequence[int]) -> NDArray[Any]:
        return self.pixels[box][..., list(bands)]

    def colours(self, box: Box = (slice(None), slice(None))) -> NDArray[Any]:
        """Return one grey or three RGB channels for looking at, in the pixels' own units."""
        pixels = self.pixels[box]
        if self.model == "CMYK":
            light = np.invert(pixels[..., :4]) / np.iinfo(pixels.dtype).max
            rgb: NDArray[Any] = light[..., :3] * np.invert(pixels[..., 3:4])
            return rgb.round().astype(pixels.dtype)
        return pixels[..., : 3 if pixels.shape[2] >= 3 else 1]

    def stored_samples(self) -> NDArray[Any]:
        """Return the pixels in the file's orientation, at the nearest level that `bits` can hold."""
        samples = as_stored(self.pixels, self.orientation)
        if self.bits is not None and self.bits < 8:
            step = level_step(self.bits)
            nearest = np.rint(np.arange(256) / step).astype(np.uint8) * np.uint8(step)
            for row in samples:
                row[...] = nearest[row]
        return samples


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


def check_size(width: int, height: int, max_pixels: int, bands: int = 1, pages: int = 1) -> None:
    """Refuse a file by its header, before any pixel is decoded."""
    if width * height * pages * max(bands / _USUAL_BANDS, 1) > max_pixels:
        size = (
            f"{width} x {height}"
            + f" x {bands} bands" * (bands > _USUAL_BANDS)
            + f" x {pages} pages" * (pages > 1)
        )
        raise Refusal(f"{size} is over the limit of {max_pixels} pixels; raise it with --max-pixels")


class Refusal(ValueError):
    """A sound file that cannot be taken."""


@contextmanager
def damaged(format: str) -> Iterator[None]:
    """Report a decoder's failure, of whatever kind, as damage to the file."""
    try:
        yield
    except Refusal, MemoryError, ImportError:
        raise
    except Exception as error:
        cause = str(getattr(error, "detail", None) or error.__cause__ or error).strip().partition("\n")[0]
        if re.search("unsupported|not supported|not configured", cause, re.IGNORECASE):
            raise Refusal(f"a kind of {format} file that cannot be read ({cause})") from error
        raise Refusal(f"a truncated or damaged {format} file ({cause})") from error
