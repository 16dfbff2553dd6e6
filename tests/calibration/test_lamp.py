import numpy as np
import pytest

from tongue_station.calibration.lamp import WarmUpMonitor, measure_flicker
from tongue_station.calibration.profile import SRGB
from tongue_station.imaging.colour import linear_to_srgb


def test_lamp_is_stable_once_drift_is_within_tolerance():
    warm_up, stable_s = WarmUpMonitor(10), None
    for second in range(200):
        warm_up.readings.append((second, 1 - 0.1 * np.exp(-second / 30)))
        assert (warm_up.drift_per_minute is None) == (second < 10)
        if warm_up.stable and stable_s is None:
            stable_s = second
    # 0.2 exp(−t/30) a minute falls to 2% at 69 s, and the window lags by half its length.
    assert stable_s == pytest.approx(74, abs=1.5)


@pytest.mark.parametrize("bands", [0, 2])
@pytest.mark.parametrize("amplitude", [0, 0.1])
def test_flicker_is_measured_with_global_and_rolling_shutter(amplitude, bands):
    rows = np.linspace(0, 2 * np.pi * bands, 240, endpoint=False)[:, None, None]
    lights = [0.3 * (1 + amplitude * np.sin(rows + index * 0.75 * np.pi)) for index in range(8)]
    frames = [linear_to_srgb(light * np.ones((240, 320, 3))) for light in lights]
    assert measure_flicker(frames, SRGB) == pytest.approx(amplitude, abs=0.006)
