"""Drawing of the signs' traced geometry, for the screen and the report."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from tongue_station.domain.signs import SignPrediction

SIGN_COLOURS = {
    "peeled": "#ffd84d",
    "slippery": "#8fe3ff",
    "fissures": "#2f7bff",
    "tooth_marks": "#31e24b",
    "red_dots": "#ffffff",
}
"""The signs that have a location, in drawing order. No colour occurs on a tongue."""
_TINT_ALPHA = 28
_DOT_RADIUS_FRACTION = 0.012
"""Radius of the ring around a dot, as a fraction of the tongue's width."""
_LINE_WIDTHS = {"tooth_marks": 3.0, "red_dots": 1.0}


def select_located_signs(signs: Mapping[str, SignPrediction]) -> dict[str, SignPrediction]:
    """Return the `signs` that have geometry, in drawing order."""
    located = {key: signs[key] for key in SIGN_COLOURS if key in signs}
    return {key: sign for key, sign in located.items() if sign.boxes or sign.lines or sign.points}


def draw_signs(
    painter: QPainter,
    signs: Mapping[str, SignPrediction],
    tongue_width: float,
    line_scale: float = 1,
) -> None:
    """Draw `signs` with a painter in frame coordinates; `tongue_width` is in frame pixels.

    Lines have a width in device pixels, multiplied by `line_scale`. A sign without lines or points
    is drawn as its boxes.
    """
    painter.save()
    for key, sign in select_located_signs(signs).items():
        colour = QColor(SIGN_COLOURS[key])
        pen = QPen(colour, line_scale * _LINE_WIDTHS.get(key, 1.5))
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        is_traced = bool(sign.lines or sign.points)
        pen.setStyle(Qt.PenStyle.SolidLine if is_traced else Qt.PenStyle.DashLine)
        painter.setPen(pen)
        colour.setAlpha(_TINT_ALPHA if key == "peeled" else 0)
        painter.setBrush(colour)
        for line in sign.lines:
            polygon = QPolygonF([QPointF(x, y) for x, y in line])
            if key == "peeled":
                painter.drawPolygon(polygon)
            else:
                painter.drawPolyline(polygon)
        radius = _DOT_RADIUS_FRACTION * tongue_width
        for x, y in sign.points:
            painter.drawEllipse(QPointF(x, y), radius, radius)
        for x0, y0, x1, y1 in () if is_traced else sign.boxes:
            painter.drawRect(QRectF(x0, y0, x1 - x0, y1 - y0))
    painter.restore()
