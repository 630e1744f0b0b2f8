"""The methods. Each fills the holes of a canvas in place, and knows nothing of dtypes or of the backend."""

from . import local

METHODS = {"local": local.fill}
