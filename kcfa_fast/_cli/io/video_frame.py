"""A decoded frame of video as an array of full-size channels, without a change of colour space."""

from typing import Any

import av
import numpy as np

from kcfa_fast._core.tiles import any_in_blocks
from kcfa_fast._core.types import Array, Bools

from .picture import Picture, as_displayed, as_stored

COLOUR_TAGS = ("color_range", "color_primaries", "color_trc", "colorspace")


class Frame:
    """Indexed like an (H, W, C) array, the way up that it is stored, by two slices or by ``np.ix_``.

    Luma is added to each chroma channel. All three then share their detail, as red, green and blue do.
    """

    def __init__(self, decoded: Any, orientation: int) -> None:
        self.orientation = orientation
        self.time = None if decoded.pts is None else decoded.pts * decoded.time_base
        self.duration = (decoded.duration or 0) * (decoded.time_base or 0)
        self._format = self.planar_format(decoded.format)
        is_same = self._format.name == decoded.format.name.replace("yuvj", "yuv")
        self._decoded = decoded if is_same else decoded.reformat(format=self._format.name)
        self._planes = _planes(self._decoded)
        self._chroma = () if self._format.is_rgb or len(self._planes) < 3 else (1, 2)
        # The luma pixels, down and across, that share a chroma sample
        self._block = [
            -(-own // other)
            for own, other in zip(
                *(self._planes[i].shape for i in (0, min(self._chroma, default=0))), strict=True
            )
        ]
        self._fills: list[tuple[int, Array, Array, Array]] = []
        self.shape = decoded.height, decoded.width, len(self._planes)
        self.dtype = np.dtype(
            self._planes[0].dtype if not self._chroma else f"u{2 * self._planes[0].itemsize}"
        )

    @staticmethod
    def planar_format(format: Any) -> Any:
        """The format, or the nearest one, that has a plane of plain integers for each channel."""
        count, bits = len(format.components), max(component.bits for component in format.components)
        name = format.name.replace("yuvj", "yuv")
        if (
            name.startswith(("yuv4", "yuva4", "gbr", "gray"))
            and "f" not in name
            and not format.is_big_endian
            and bits <= 16
        ):
            return av.VideoFormat(name)
        alpha = "a" * (count in (2, 4) or format.has_palette)
        sampling = {(2, 2): "420", (4, 2): "422"}.get(
            (format.chroma_height(4), format.chroma_width(4)), "444"
        )
        planes = f"gbr{alpha}p" if format.is_rgb or format.has_palette else f"yuv{alpha}{sampling}p"
        return av.VideoFormat(planes + "16le" * (bits > 8))

    def __getitem__(self, index: tuple[Any, ...]) -> Array:
        rows, columns = (
            np.arange(side)[lines].ravel() for lines, side in zip(index[:2], self.shape, strict=False)
        )
        values = np.empty((len(self._planes), len(rows), len(columns)), self.dtype)
        for channel, plane in enumerate(self._planes):
            down, across = self._block if channel in self._chroma else (1, 1)
            values[channel] = plane[rows // down][:, columns // across]
        values[list(self._chroma)] += values[0]
        return np.moveaxis(values if len(index) == 2 else values[np.ravel(index[2])], 0, 2)

    def picture(self, with_pixels: bool) -> Picture:
        """The frame as it is displayed; without pixels, it has only the shape."""
        rgb = (
            self._decoded.to_ndarray(format="rgb24")
            if with_pixels
            else np.broadcast_to(np.uint8(0), (*self.shape[:2], 3))
        )
        return Picture.of(as_displayed(rgb, self.orientation), "video")

    def whole_blocks(self, marks: Bools) -> Bools:
        """Marks on the displayed frame as it is stored, with every pixel that shares their chroma."""
        height, width = self._block
        blocks = any_in_blocks(as_stored(marks, self.orientation), height, width)
        return np.ascontiguousarray(
            blocks.repeat(height, 0).repeat(width, 1)[: self.shape[0], : self.shape[1]]
        )

    def put(self, rows: Array, columns: Array, values: Array, marks: Bools) -> None:
        """Note the (C, N) fills of whole blocks. Only the marked ones among them change their luma."""
        marked, top = (
            as_stored(marks, self.orientation)[rows, columns],
            2 ** self._format.components[0].bits - 1,
        )
        for channel, fills in enumerate(values):
            if channel not in self._chroma:
                self._fills.append((channel, rows[marked], columns[marked], fills[marked]))
                continue
            width = self._planes[channel].shape[1]
            samples, own = np.unique(
                rows // self._block[0] * width + columns // self._block[1], return_inverse=True
            )
            means = np.bincount(own, fills.astype(np.float64) - values[0]) / np.bincount(own)
            self._fills.append((channel, samples // width, samples % width, np.rint(means).clip(0, top)))

    def filled(self) -> Any:
        """A new frame. The decoder still predicts later frames from its own."""
        result = av.VideoFrame(self.shape[1], self.shape[0], self._format.name)
        for name in COLOUR_TAGS:
            setattr(result, name, getattr(self._decoded, name))
        planes = _planes(result)
        for plane, own in zip(planes, self._planes, strict=True):
            plane[...] = own
        for channel, rows, columns, values in self._fills:
            planes[channel][rows, columns] = values
        return result


def _planes(frame: Any) -> list[Array]:
    dtype = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    return [np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]
