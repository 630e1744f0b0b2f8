"""What an adapter calls."""

from collections.abc import Callable
from typing import Any

from kcfa_fast._core.options import Options

# Called with image, mask, source, channel_axis, out and options.
InpaintFunction = Callable[[Any, Any, Any, Any, Any, Options], Any]
