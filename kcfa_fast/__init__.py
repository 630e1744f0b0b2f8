"""Fill missing parts of an image from the image's own textures."""

from ._backend import instruction_set
from ._gram import gaussian_gram
from ._inpaint import inpaint

__all__ = ["gaussian_gram", "inpaint", "instruction_set"]
__version__ = "0.1.0"
