"""The twins of the kernels in ``src/``."""

from .biharmonic import Biharmonic
from .clustered import Clustered
from .criminisi import Exemplars
from .factors import leading_eigenpairs
from .filters import (
    blur,
    cast_roles,
    cell_energies,
    cell_extremes,
    components,
    enlarge,
    halve,
    maximum,
    project,
    squared_distance,
)
from .gram import gaussian_gram
from .local import Regressor
from .texture import match, vote

__all__ = [
    "Biharmonic",
    "Clustered",
    "Exemplars",
    "Regressor",
    "blur",
    "cast_roles",
    "cell_energies",
    "cell_extremes",
    "components",
    "enlarge",
    "gaussian_gram",
    "halve",
    "leading_eigenpairs",
    "match",
    "maximum",
    "project",
    "squared_distance",
    "vote",
]
