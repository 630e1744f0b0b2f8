"""The options of `inpaint`, checked."""

import os
from dataclasses import dataclass
from numbers import Integral

from ._types import Progress

QUALITIES = ("fast", "balanced", "best")

# The options that only some methods use, with their defaults, and the methods that use them.
DEFAULTS: dict[str, object] = {"quality": "balanced", "texture": None, "return_error": False}
USED_BY_METHOD = {"local": {"quality", "texture", "return_error"}}


@dataclass(frozen=True)
class Options:
    method: str
    quality: str
    texture: bool | None
    workers: int | None
    progress: Progress | None
    return_error: bool

    def __post_init__(self) -> None:
        _check_choice("method", self.method, tuple(USED_BY_METHOD))
        _check_choice("quality", self.quality, QUALITIES)
        if self.texture not in (None, True, False):
            raise TypeError(f"texture must be None, True or False, got {self.texture!r}")
        if self.return_error not in (True, False):
            raise TypeError(f"return_error must be True or False, got {self.return_error!r}")
        check_integer("workers", self.workers, least=1)
        if self.progress is not None and not callable(self.progress):
            raise TypeError(f"progress must be a function of (done, total), got {self.progress!r}")
        for name, default in DEFAULTS.items():
            if name not in USED_BY_METHOD[self.method] and getattr(self, name) != default:
                users = [method for method, used in USED_BY_METHOD.items() if name in used]
                raise ValueError(f"method={self.method!r} does not use {name}; it is an option of {users}")

    @property
    def threads(self) -> int:
        if self.workers is not None:
            return int(self.workers)
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {choices}, got {value!r}")


def check_integer(name: str, value: object, least: int) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
