"""The twins of the kernels in ``src/``."""

from .biharmonic import Biharmonic
from .filters import (
    blur,
    cast_roles,
    cell_energies,
    cell_extremes,
    enlarge,
    halve,
    maximum,
    project,
    squared_distance,
)
from .local import Regressor
from .texture import match, vote

__all__ = [
    "Biharmonic",
    "Regressor",
    "blur",
    "cast_roles",
    "cell_energies",
    "cell_extremes",
    "enlarge",
    "halve",
    "match",
    "maximum",
    "project",
    "squared_distance",
    "vote",
]
