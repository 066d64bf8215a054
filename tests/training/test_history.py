"""The learning curve of a long run."""

import numpy as np
import pytest

from flavornet.network.state import CHECK, TRAIN
from flavornet.training.result import KEPT_PASSES, History


@pytest.mark.parametrize("checked", [[], [17_000, 40_001]])
def test_it_is_thinned_evenly_from_the_first_pass(checked):
    rows = sorted([(number, TRAIN) for number in range(1, 70_000)] + [(number, CHECK) for number in checked])
    summaries, history = np.array([(phase, number, 1 / number, 0.0) for number, phase in rows]), History()
    for some in np.array_split(summaries, 23):
        history.add(some)
        some[:] = np.nan  # an engine writes over what it has given
    passes, losses, _ = history.curve().T
    assert KEPT_PASSES / 2 < len(passes) <= KEPT_PASSES
    np.testing.assert_array_equal(passes, np.arange(1, 70_000, 8))
    np.testing.assert_array_equal(losses, 1 / passes)
