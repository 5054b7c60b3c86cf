"""Short names for the array types that every floor passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Keys = NDArray[np.uint64]
type Booleans = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]
type Reals = NDArray[np.floating[Any]]
"""Single or double precision, as the caller chooses."""
type Amounts = Floats | float
"""One value, or one for each row."""
