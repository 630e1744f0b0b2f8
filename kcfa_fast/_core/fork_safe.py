"""Lazy work that a fork cannot deadlock. A child inherits each lock, but not the thread that holds it."""

import os
import threading
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_IMPORTING = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_IMPORTING.acquire, after_in_parent=_IMPORTING.release, after_in_child=_IMPORTING.release
    )


def import_lazily(name: str) -> ModuleType:
    """Import a module during a call. A fork on another thread waits until that is done."""
    with _IMPORTING:
        return import_module(name)


class cached_property(Generic[Value]):
    """`functools.cached_property` without the lock that it has before Python 3.12."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            raise AttributeError(self._compute.__name__)
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
