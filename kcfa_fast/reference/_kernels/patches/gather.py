"""Gathering patches into the rows of a matrix."""

from kcfa_fast._core.types import Array


def gather(plane: Array, centres: Array, offsets: Array) -> Array:
    """One row for each centre, holding the plane's values at the offsets from it."""
    return plane.ravel()[centres[:, None] + offsets]
