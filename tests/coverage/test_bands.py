import pytest

from tests.coverage.bands import BANDS


@pytest.mark.parametrize("name", BANDS)
def test_a_band_holds_the_true_curve(name):
    shares = BANDS[name](120, 0)
    assert shares.min() >= 0.87
    assert shares.mean() >= 0.92
