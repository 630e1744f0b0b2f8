"""What an adapter calls."""

from collections.abc import Callable
from typing import Any

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack

# Fills one image, or with a `Stack` a stack of them.
InpaintFunction = Callable[[Inputs, Options, Stack | None], Any]
