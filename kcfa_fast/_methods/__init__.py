"""The methods. Each fills the holes of a canvas in place, and knows nothing of dtypes or of the backend."""

from . import local
from .papers import criminisi, kcca, kcfa

METHODS = {"local": local.fill, "kcfa": kcfa.fill, "kcca": kcca.fill, "criminisi": criminisi.fill}
SEARCH_EVERYWHERE = {"criminisi"}  # these get the whole image as one canvas
