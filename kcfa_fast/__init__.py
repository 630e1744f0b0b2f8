"""Fill missing parts of an image from the image's own textures."""

from kcfa_fast._gram import gaussian_gram
from kcfa_fast._inpaint import inpaint, inpaint_stack
from kcfa_fast._kernels.loader import instruction_set

__all__ = ["gaussian_gram", "inpaint", "inpaint_stack", "instruction_set"]
__version__ = "0.1.0"
