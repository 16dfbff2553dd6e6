from types import SimpleNamespace

import pytest

from tongue_station.analysis.results import AnalysisResult
from tongue_station.imaging.pixels import Box
from tongue_station.workflow.capture.guidance import StabilityTracker


def make_result(x=100, reason=None):
    if x is None:
        return AnalysisResult(rejection_reason="no_tongue")
    return AnalysisResult(crop=SimpleNamespace(box=Box(x, 100, 200, 220)), rejection_reason=reason)


def track_frames(analyses):
    """Return the guidance for each analysis, at ten frames per second."""
    tracker = StabilityTracker()
    return [
        tracker.track_frame(analysis, 1000 + index / 10) for index, analysis in enumerate(analyses)
    ]


def test_ready_after_half_a_second_of_stable_tongue():
    guidance = track_frames([make_result(None)] * 3 + [make_result(100), make_result(102)] * 4)
    assert [g.ready for g in guidance] == [False] * 8 + [True] * 3
    assert [guidance[i].rejection_reason for i in (0, 3, 7)] == ["no_tongue", "moving", None]


def test_slowly_drifting_tongue_is_never_ready():
    assert not any(g.ready for g in track_frames(make_result(100 + 2 * step) for step in range(40)))


def test_rejected_frame_restarts_stability_timer():
    guidance = track_frames(
        [make_result()] * 7 + [make_result(reason="glare")] + [make_result()] * 6
    )
    assert [g.ready for g in guidance[6:]] == [True] + [False] * 5 + [True] * 2


def test_protrusion_time_resets_on_retraction_but_not_dropout():
    protruded = [make_result()] * 20
    assert track_frames([*protruded, make_result(None), make_result()])[
        -1
    ].protrusion_s == pytest.approx(2.1)
    assert (
        track_frames([*protruded, *[make_result(None)] * 10, make_result()])[-1].protrusion_s == 0
    )
