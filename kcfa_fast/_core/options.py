"""The options of `inpaint`, checked."""

import os
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from .constants import MAX_CLUSTERS, MAX_PATCH_SIZE
from .types import Bools, Periodic, Progress

QUALITIES = ("fast", "balanced", "best")


class Inputs(NamedTuple):
    """The arrays of a call as the caller gave them, and the axis of their channels."""

    image: Any
    mask: Any = None
    source: Any = None
    guide: Any = None
    channel_axis: Any = -1
    out: Any = None
    texture_from: Any = None


@dataclass(frozen=True)
class Options:
    method: str = "local"
    quality: str = "balanced"
    texture: Literal["deep"] | bool | None = None
    workers: int | None = None
    progress: Progress | None = None
    return_error: Literal["channels"] | bool = False
    patch_size: int | None = None
    n_clusters: int | None = None
    n_components: int | None = None
    categorical: bool | None = None
    periodic: Periodic | bool | None = None
    guide: bool | None = None  # True if one is given, and False if not even other channels may be one
    seed: int | None = None
    texture_from: bool = False  # whether one is given
    copyable: Bools | None = None  # it, on the canvas at hand
    splits_channels: bool = True  # whether the default method fills unrelated channels apart
    nodata: tuple[float, ...] = ()  # values that mark gaps as NaN does; a DataArray's attributes give them

    def __post_init__(self) -> None:
        check_choice("quality", self.quality, QUALITIES)
        _check_flag("texture", self.texture, None, "deep")
        _check_flag("return_error", self.return_error, "channels")
        _check_flag("categorical", self.categorical, None)
        flags = self.periodic if isinstance(self.periodic, tuple | list) else [self.periodic] * 2
        if self.periodic is not None and (len(flags) != 2 or not all(map(_is_flag, flags))):
            raise TypeError(
                f"periodic must be True, False or a pair of them for rows and columns, got {self.periodic!r}"
            )
        check_integer("seed", self.seed, least=0)
        check_integer("workers", self.workers, least=1)
        check_integer("patch_size", self.patch_size, least=3, most=MAX_PATCH_SIZE)
        check_integer("n_clusters", self.n_clusters, least=1, most=MAX_CLUSTERS)
        check_integer("n_components", self.n_components, least=1)
        if self.patch_size is not None and self.patch_size % 2 == 0:
            raise ValueError(f"patch_size must be odd, got {self.patch_size}")
        if self.progress is not None and not callable(self.progress):
            raise TypeError(f"progress must be a function of (done, total), got {self.progress!r}")

    def for_image(self, dtype: np.dtype[Any], channels: int, has_mask: bool) -> Options:
        """Only pictures get texture by default: in measurements it would be false data."""
        is_picture = has_mask and (channels in (3, 4) or (channels == 1 and dtype.itemsize == 1))
        return self if is_picture else self.for_measurements()

    def for_measurements(self) -> Options:
        """With no texture, unless it was asked for."""
        return replace(self, texture=False) if self.texture is None and not self.texture_from else self

    def for_plain_classes(self) -> Options:
        """For a fill that cannot tell a pattern, which is the only texture that classes get by default."""
        return self.for_measurements() if self.categorical else self

    @property
    def is_guided(self) -> bool:
        """Whether channels guide each other. The papers' methods are kept as they were published."""
        return self.guide is not False and self.method == "local"

    @property
    def periodic_axes(self) -> Periodic:
        rows, columns = self.periodic if isinstance(self.periodic, tuple | list) else [self.periodic] * 2
        return bool(rows), bool(columns)

    @property
    def threads(self) -> int:
        if self.workers is not None:
            return int(self.workers)
        return os.process_cpu_count() or 1


def _is_flag(value: object) -> bool:
    return isinstance(value, int | np.bool_ | np.integer) and value in (True, False)


def _check_flag(name: str, value: object, *others: str | None) -> None:
    if not _is_flag(value) and not (isinstance(value, str | None) and value in others):
        raise TypeError(f"{name} must be True, False or {' or '.join(map(repr, others))}, got {value!r}")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {choices}, got {value!r}")


def check_integer(name: str, value: object, least: int, most: int | None = None) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} must be at most {most}, got {value}")
