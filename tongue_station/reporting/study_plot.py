"""The study's plot of each comparison's accuracy against its permutation distribution."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen, QPolygonF

from tongue_station.i18n import tr
from tongue_station.reporting.pdf import ACCENT, FONT_FAMILIES
from tongue_station.study.comparison import SIGNIFICANCE_LEVEL, Comparison

_ROW_HEIGHT, _TOP_MARGIN, _BOTTOM_MARGIN, _VALUES_WIDTH = 28, 74, 8, 110
_TEXT, _MUTED, _GRID = QColor("#1d2329"), QColor("#5b6670"), QColor("#e1e4e7")
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter
_SHUFFLED = QColor(91, 102, 112, 70)


def compute_plot_height(comparisons: Sequence[Comparison]) -> int:
    """Return the plot's height in logical pixels."""
    return _TOP_MARGIN + _ROW_HEIGHT * len(comparisons) + _BOTTOM_MARGIN


def render_plot_png(comparisons: Sequence[Comparison], width: int = 960) -> bytes:
    """Render the plot to PNG bytes at twice `width`, which is in logical pixels."""
    image = QImage(2 * width, 2 * compute_plot_height(comparisons), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    with QPainter(image) as painter:
        paint_plot(painter, width, comparisons)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # stub: bytes; Qt: str
    return bytes(buffer.data().data())


def paint_plot(painter: QPainter, width: int, comparisons: Sequence[Comparison]) -> None:
    """Paint one row per comparison, the axis and the legend, `width` logical pixels wide."""
    painter.fillRect(0, 0, width, compute_plot_height(comparisons), QColor("white"))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = QFont(FONT_FAMILIES)
    font.setPixelSize(13)
    painter.setFont(font)
    text_width = painter.fontMetrics().horizontalAdvance
    scope_width = 20 + max(text_width(tr(comparison.scope)) for comparison in comparisons)
    name_width = min(width // 3, 12 + max(text_width(c.name) for c in comparisons))
    left = scope_width + name_width + 12
    right = width - _VALUES_WIDTH
    area = QRectF(left, _TOP_MARGIN, right - left - 20, _ROW_HEIGHT * len(comparisons))
    axis_min = min(40, int(10 * min(min(c.accuracy, *c.null_accuracies) for c in comparisons)) * 10)

    def to_x(accuracy: float) -> float:
        return area.left() + area.width() * (100 * accuracy - axis_min) / (100 - axis_min)

    def draw_text(
        text: str, x: float, y: float, limit: float, colour: QColor, align: int = _LEFT
    ) -> None:
        painter.setPen(colour)
        elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(limit))
        painter.drawText(QRectF(x, y - _ROW_HEIGHT / 2, limit, _ROW_HEIGHT), align, elided)

    for percent in range(axis_min, 101, 10):
        x = to_x(percent / 100)
        painter.setPen(QPen(_MUTED, 1, Qt.PenStyle.DashLine) if percent == 50 else QPen(_GRID))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        draw_text(f"{percent}%", x - 25, area.top() - 12, 50, _MUTED, _CENTRE)
    title = tr("Balanced accuracy on held-out patients")
    draw_text(title, area.left() - 40, area.top() - 32, area.width() + 80, _MUTED, _CENTRE)

    jitter = np.random.default_rng(0).uniform
    for index, comparison in enumerate(comparisons):
        y = area.top() + (index + 0.5) * _ROW_HEIGHT
        if not index or comparison.scope != comparisons[index - 1].scope:
            painter.setPen(_GRID)
            top = y - _ROW_HEIGHT / 2
            painter.drawLine(QPointF(8, top), QPointF(width - 8, top))
            draw_text(tr(comparison.scope), 8, y, scope_width, _MUTED)
        draw_text(comparison.name, scope_width, y, name_width, _TEXT)
        values = f"{comparison.accuracy:.0%}   p = {comparison.p_value:.2g}"
        draw_text(values, right, y, _VALUES_WIDTH, _TEXT if comparison.is_significant else _MUTED)
        for accuracy in comparison.null_accuracies:
            _draw_dot(painter, QPointF(to_x(accuracy), y + jitter(-8, 8)))
        _draw_marker(painter, QPointF(to_x(comparison.accuracy), y), comparison.is_significant)

    x = 16.0
    pass_label = tr("Beats chance (p ≤ {level})", level=SIGNIFICANCE_LEVEL)
    legend = (True, pass_label), (False, tr("Does not")), (None, tr("Shuffled groups"))
    for significant, label in legend:
        if significant is None:
            _draw_dot(painter, QPointF(x, 16))
        else:
            _draw_marker(painter, QPointF(x, 16), significant)
        draw_text(label, x + 12, 16, text_width(label) + 4, _MUTED)
        x += text_width(label) + 44


def _draw_dot(painter: QPainter, centre: QPointF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHUFFLED)
    painter.drawEllipse(centre, 2.5, 2.5)


def _draw_marker(painter: QPainter, centre: QPointF, significant: bool) -> None:
    painter.setPen(QPen(QColor(ACCENT) if significant else _TEXT, 1.5))
    painter.setBrush(QColor(ACCENT if significant else "white"))
    corners = (0, -7), (7, 0), (0, 7), (-7, 0)
    painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in corners]))
