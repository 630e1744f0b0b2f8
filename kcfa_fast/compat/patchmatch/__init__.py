"""PyPatchMatch's ``patchmatch`` package."""

from . import patch_match
from .patch_match import inpaint, patchmatch_available, set_random_seed, set_verbose

__all__ = ["inpaint", "patch_match", "patchmatch_available", "set_random_seed", "set_verbose"]
