"""Sums of exponentials, compiled. They take a quarter of NumPy's time, once Numba is loaded."""

import numba
import numpy as np
from numpy import float32, int32

from tdsv.speaker.mixtures import LOG_TINY

# Chebyshev's polynomial for 2^r with |r| <= 1/2, good to 2e-7, from the highest power down.
POWERS_OF_TWO = tuple(
    map(float32, [0.0013390863, 0.0096760319, 0.055503571, 0.24022107, 0.69314719, 1.0000001])
)
LOG2_E, EXPONENT_BIAS, MANTISSA_BITS = float32(np.log2(np.e)), 127, 23

vectorized = numba.njit(cache=True, nogil=True, fastmath=True)


@vectorized
def _exp(x: float32) -> float32:
    """e^x = 2^n 2^r, with a whole n. A call of the C library would take one number at a time."""
    power = x * LOG2_E
    whole = np.rint(power)
    r, (c5, c4, c3, c2, c1, c0) = power - whole, POWERS_OF_TWO
    fraction = c0 + r * (c1 + r * (c2 + r * (c3 + r * (c4 + r * c5))))
    return fraction * int32((int32(whole) + EXPONENT_BIAS) << MANTISSA_BITS).view(float32)


@vectorized
def compiled_exp_sums(terms: np.ndarray, common: np.ndarray, sums: np.ndarray) -> None:
    """As `likelihood.exp_sums`."""
    for model in range(len(terms)):
        total = sums[model]
        total[:] = 0
        for gaussian in range(len(common)):
            own, shared = terms[model, gaussian], common[gaussian]
            for frame in range(len(total)):
                total[frame] += _exp(min(max(own[frame] + shared[frame], LOG_TINY), -LOG_TINY))
