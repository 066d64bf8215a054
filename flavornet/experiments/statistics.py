"""95% confidence intervals."""

import math
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's, which stays sound when none or all succeed."""
    centre = (successes + Z * Z / 2) / (trials + Z * Z)
    half = Z * math.sqrt(successes * (trials - successes) / trials + Z * Z / 4) / (trials + Z * Z)
    return centre - half if successes else 0.0, centre + half if successes < trials else 1.0


def mean_interval(mean: float, deviation: float, count: int) -> tuple[float, float]:
    """Student's."""
    from scipy.special import stdtrit

    half = float(stdtrit(count - 1, 0.975)) * deviation / math.sqrt(count)
    return mean - half, mean + half
