"""What the first axis of a stack means, checked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .options import Inputs, Options, check_choice
from .types import Array

KINDS = ("dates", "video", "volume", "batch")


@dataclass(frozen=True)
class Stack:
    kind: str
    times: Any = None
    # For a part of a longer stack
    first: int = 0  # the number of its first frame
    wanted: slice | None = None  # the frames to fill, if the others only guide them
    history: list[Any] | None = None  # the last frames of a video's part before; replaced by this part's
    # Reads on past the part: backwards with -1, otherwise forwards.
    beyond: Callable[[int], Iterator[tuple[float, Inputs]]] | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, KINDS)
        if self.times is not None and not self.is_in_time:
            raise ValueError(f"kind={self.kind!r} does not use times; 'dates' and 'video' do")

    @property
    def is_in_time(self) -> bool:
        return self.kind in ("dates", "video")

    def options_for(self, options: Options, dtype: np.dtype[Any], channels: int, has_mask: bool) -> Options:
        """The options with this kind's defaults. Those that do not apply to it are refused."""
        if self.kind != "batch" and options.method != "local":
            raise ValueError(f"kind={self.kind!r} needs method='local'; the other methods fill a 'batch'")
        if self.kind == "volume" and (options.texture or options.texture_from):
            raise ValueError("kind='volume' cannot add texture, since it averages three fills")
        if self.kind == "video" and options.guide:
            raise ValueError("kind='video' is guided by its own frames; 'dates' and 'batch' take a guide")
        if self.kind in ("dates", "volume"):
            return options.for_measurements()
        return options.for_image(dtype, channels, has_mask)

    def moments(self, length: int) -> Array:
        """The times as floats."""
        if self.times is None:
            return np.arange(length, dtype=np.float64)
        times = np.asarray(self.times)
        if times.shape != (length,):
            raise ValueError(
                f"times must hold one value for each of the {length} frames, got shape {times.shape}"
            )
        try:
            if times.dtype.kind in "US":
                times = times.astype("datetime64")
            moments = times if times.dtype.kind in "iuf" else times - times[:1]
            if moments.dtype.kind == "m":
                moments = moments / np.array(1).astype(moments.dtype)
            elif hasattr(moments[0], "total_seconds"):
                moments = np.array([step.total_seconds() for step in moments])
            moments = moments.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"times must be numbers or dates, got {times[0]!r}") from error
        if not np.isfinite(moments).all():
            raise ValueError("times must all be finite numbers or valid dates")
        return moments

    def part(self, frames: slice, length: int, wanted: slice | None = None) -> Stack:
        """The same for some of the frames."""
        times = self.moments(length)[frames] if self.is_in_time else None
        return replace(self, times=times, first=frames.start, wanted=wanted)
