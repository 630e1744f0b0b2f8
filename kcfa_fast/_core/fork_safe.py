"""Imports that a fork cannot deadlock. A child inherits each lock, but not the thread that holds it."""

import os
import threading
from importlib import import_module
from types import ModuleType

_IMPORTING = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_IMPORTING.acquire, after_in_parent=_IMPORTING.release, after_in_child=_IMPORTING.release
    )


def import_lazily(name: str) -> ModuleType:
    """Import a module during a call. A fork on another thread waits until that is done."""
    with _IMPORTING:
        return import_module(name)
