"""The twins of the kernels in ``src/``."""

from .biharmonic import Biharmonic
from .filters import blur, cell_energies, cell_extremes, enlarge, halve, maximum, squared_distance
from .local import Regressor
from .texture import match, vote

__all__ = [
    "Biharmonic",
    "Regressor",
    "blur",
    "cell_energies",
    "cell_extremes",
    "enlarge",
    "halve",
    "match",
    "maximum",
    "squared_distance",
    "vote",
]
