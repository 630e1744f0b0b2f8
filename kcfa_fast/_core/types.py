"""Names for the arrays that pass between the layers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Pixels = NDArray[np.intp]  # flat indices into a plane
Box = tuple[slice, slice]
Progress = Callable[[int, int], object]
Periodic = tuple[bool, bool]  # whether the rows, and the columns, wrap round
