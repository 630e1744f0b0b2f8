"""Video files, through PyAV. Frames keep their own pixel format, and so their known values."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from kcfa_fast._cli.report import errors_for, print_message

from . import VIDEO_OUTPUTS
from .picture import Refusal, check_size, damaged
from .video_frame import COLOUR_TAGS, Frame

# Containers that hold their own frames. Playlists can name any file or server.
_DEMUXERS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,mxf,nut,yuv4mpegpipe"
_LOSSLESS = {"ffv1": {"level": "3"}, "libvpx-vp9": {"lossless": "1", "cpu-used": "4", "row-mt": "1"}}
# H.264's faster settings also hold fewer frames in memory.
_LOSSLESS |= {name: {"qp": "0", "preset": "veryfast"} for name in ("libx264", "libx264rgb")}
_STALE_TAGS = ("encoder", "duration", "bps", "number_of_", "_statistics", "vendor_id")
# The signs of a display matrix's a, b, c and d, for each EXIF orientation.
_ORIENTATIONS = {
    (1, 0, 0, 1): 1,
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


@contextmanager
def copying(path: Path, name: Path, draft: Path, max_pixels: int) -> Iterator[VideoCopy]:
    """Open a video, and its copy's draft. The copy is complete when the block ends."""
    with errors_for(path), damaged("video"):
        options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
        source = av.open(f"file:{path.absolute()}", container_options=options)
    with (
        source,
        errors_for(name),
        av.open(f"file:{draft}", "w", VIDEO_OUTPUTS[name.suffix.lower()]) as target,
    ):
        with errors_for(path):
            copy = VideoCopy(source, target, path, name, max_pixels)
        yield copy
        copy.finish()


class VideoCopy:
    """Decodes one video stream and encodes it anew. Sound and subtitles are copied as they are read."""

    def __init__(self, source: Any, target: Any, path: Path, name: Path, max_pixels: int) -> None:
        self._source, self._target, self._path, self._name, self._max_pixels = (
            source,
            target,
            path,
            name,
            max_pixels,
        )
        moving = [s for s in source.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not moving:
            raise Refusal("has no video stream")
        self._stream = moving[0]
        self._stream.codec_context.thread_type = "AUTO"
        check_size(self._stream.codec_context.width, self._stream.codec_context.height, max_pixels)
        self._rate = self._stream.guessed_rate or self._stream.average_rate or Fraction(25)
        self.length = self._stream.frames or round((source.duration or 0) / av.time_base * self._rate)
        self._copies: dict[int, Any] = {}
        self._encoder: Any = None
        self._early: list[Any] = []  # packets from before the first frame, which sets the streams up
        self._last_time: int | None = None

    def frames(self) -> Iterator[Frame]:
        orientation, first = 1, None
        with errors_for(self._path):
            for frame in self._decoded():
                if first is None:
                    first, orientation = (frame.width, frame.height, frame.format.name), self._start(frame)
                elif (frame.width, frame.height, frame.format.name) != first:
                    raise Refusal("changes its size or pixel format on the way; convert it to one first")
                yield Frame(frame, orientation)
            if first is None:
                raise Refusal("a truncated or damaged video file (it has no frame)")

    def _decoded(self) -> Iterator[Any]:
        packets, end, times = self._source.demux(), Fraction(0), []
        is_avi = self._source.format.name == "avi"  # It stores only the times of decoding.
        while True:
            with damaged("video"):
                if (packet := next(packets, None)) is None:
                    break
                is_own = packet.stream.index == self._stream.index
                if packet.is_corrupt and is_own:
                    raise OSError("a packet is cut short")
                frames = packet.decode() if is_own else []
            if packet.pts is not None:
                end = max(end, (packet.pts + (packet.duration or 0)) * Fraction(packet.time_base))
            if is_avi and is_own and packet.size:
                times.append(packet.dts)
            for frame in frames:
                frame.pts = times.pop(0) if times else frame.pts
                yield frame
            if packet.size and packet.stream.type in ("audio", "subtitle"):
                self._early.append(packet)
            while self._encoder is not None and self._early:
                packet = self._early.pop(0)
                packet.stream = self._copies[packet.stream.index]
                with errors_for(self._name):
                    self._target.mux(packet)
        declared = (self._source.duration or 0) / av.time_base
        if (
            self._source.format.name.startswith(("matroska", "avi", "mov"))
            and end + 1.5 / self._rate < declared
        ):
            print_message(
                f"{self._path}: ends after {float(end):.2f} of {declared:.2f} s, so it may be cut short"
            )

    def _start(self, frame: Any) -> int:
        """Set up the copy's streams from the first frame, and return its orientation."""
        check_size(frame.width, frame.height, self._max_pixels)
        target, stream, own = self._target, self._stream, Frame.planar_format(frame.format)
        codec = {"mp4": "libx264", "mov": "libx264", "webm": "libvpx-vp9"}.get(target.format.name, "ffv1")
        codec += "rgb" * (codec == "libx264" and own.is_rgb)
        choices = av.Codec(codec, "w").video_formats or []
        best, loss = av.codec.find_best_pix_fmt_of_list(choices, own, len(own.components) == 4)
        assert best is not None
        if codec == "libx264" and (frame.width % 2 or frame.height % 2) and best.name.startswith("yuv"):
            raise Refusal(f"H.264 needs even sides, not {frame.width} x {frame.height}; write a .mkv")

        encoder = target.add_stream(codec, self._rate, dict(_LOSSLESS[codec]))
        context = encoder.codec_context
        context.width, context.height, context.pix_fmt = frame.width, frame.height, best.name
        encoder.time_base = context.time_base = stream.time_base
        context.thread_type = "AUTO"
        for name in COLOUR_TAGS if own.is_rgb == best.is_rgb and not frame.format.has_palette else ():
            setattr(context, name, getattr(frame, name))
        if stream.sample_aspect_ratio:
            context.sample_aspect_ratio = stream.sample_aspect_ratio
        matrix = frame.side_data.get("DISPLAYMATRIX")
        numbers = [1, 0, 0, 0, 1] if matrix is None else np.frombuffer(matrix, np.int32).tolist()
        if matrix is not None:
            encoder.set_display_matrix(numbers)
        target.metadata.update(_lasting(self._source.metadata))
        encoder.metadata.update(_lasting(stream.metadata))
        target.set_chapters(self._source.chapters())

        for other in self._source.streams:
            if other.type in ("audio", "subtitle"):
                try:
                    copy = self._copies[other.index] = target.add_stream_from_template(other)
                except ValueError as error:
                    raise Refusal(
                        f"{self._name.suffix} cannot hold its {other.type} ({error}); see -o"
                    ) from error
                copy.metadata.update(_lasting(other.metadata))
                copy.disposition = other.disposition
            elif other.type == "video" and other.index != stream.index:
                print_message(f"{self._path}: a further video stream or cover picture is left out")
        if loss:
            print_message(f"{self._name}: cannot hold {own.name}, so it gets {best.name}; a .mkv can")
        self._encoder = encoder
        return _ORIENTATIONS.get(tuple(np.sign(numbers)[[0, 1, 3, 4]].tolist()), 1)

    def write(self, frame: Frame) -> None:
        picture, base = frame.filled(), self._encoder.codec_context.time_base
        # A frame without a time, or with its predecessor's, follows that.
        earliest = None if self._last_time is None else self._last_time + 1
        if frame.time is not None:
            time = round(frame.time / base)
        else:
            time = 0 if earliest is None else earliest - 1 + round(1 / self._rate / base)
        picture.pts = self._last_time = time if earliest is None else max(time, earliest)
        picture.time_base, picture.duration = base, round(frame.duration / base)
        self._target.mux(self._encoder.encode(picture))

    def finish(self) -> None:
        self._target.mux(self._encoder.encode(None))


def _lasting(metadata: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in metadata.items() if not key.lower().startswith(_STALE_TAGS)}
