import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tongue_station.workflow.capture.mask_editor import MaskEditor

DISC = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 1, -1) > 0
POINTS = st.tuples(*[st.floats(-50, 250)] * 2)


def test_brush_adds_and_eraser_removes():
    editor = MaskEditor(DISC)
    editor.paint_stroke((150, 100), (175, 100), 5, add=True)
    editor.paint_stroke((30, 100), (55, 100), 5, add=False)
    assert editor.commit_edit()
    assert editor.to_mask()[100, [45, 175]].tolist() == [False, True]


def test_drag_moves_only_nearby_outline():
    editor = MaskEditor(DISC)
    editor.drag_outline((100, 160), (100, 180))
    assert np.flatnonzero(editor.to_mask()[:, 100])[[0, -1]].tolist() == [40, 180]
    assert np.array_equal(editor.to_mask()[:100], DISC[:100])


def test_erasing_whole_mask_is_ignored():
    editor = MaskEditor(DISC)
    editor.paint_stroke((100, 100), (100, 100), 90, add=False)
    assert not editor.commit_edit()
    assert np.array_equal(editor.to_mask(), DISC)


@given(st.lists(st.tuples(st.sampled_from(["add", "erase", "drag"]), POINTS, POINTS), max_size=5))
def test_any_edits_leave_one_region_and_are_undoable(strokes):
    editor = MaskEditor(DISC)
    for tool, start, end in strokes:
        if tool == "drag":
            editor.drag_outline(start, end)
        else:
            editor.paint_stroke(start, end, 8, add=tool == "add")
        editor.commit_edit()
        assert cv2.connectedComponents(editor.to_mask().astype(np.uint8))[0] == 2
    while editor.can_undo:
        editor.undo_edit()
    assert np.array_equal(editor.to_mask(), DISC)
