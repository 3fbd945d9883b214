"""When a model has won, however often one has looked."""

import numpy as np
from scipy.special import ndtri

from .estimation import Estimate

ALPHA = 0.1  # the share of contests between equal models that may name a winner
_PRIOR_LABELS = 20  # it puts the boundary's lowest point at about 150 decisive labels, and within 5 % from 45 to 1,000


def boundary(n: float, alpha: float) -> float:
    """The z that n labels must reach: Robbins' (1970) normal mixture. Equal models cross it with chance alpha."""
    return float(np.sqrt((1 + _PRIOR_LABELS / n) * (np.log1p(n / _PRIOR_LABELS) - 2 * np.log(alpha))))


def is_decided(difference: Estimate, alpha: float = ALPHA) -> bool:
    """Once no label is left to look at, McNemar's test at half of alpha decides too, with Edwards' correction.

    The boundary guards against endless looks, and the rows of a log allow too few to spend more than the other half.
    """
    z, n = abs(difference.z), difference.n_decisive
    if not n or np.isnan(difference.value):
        return False
    return z >= boundary(n, alpha) or bool(difference.is_exact and z - n**-0.5 >= ndtri(1 - alpha / 4))
