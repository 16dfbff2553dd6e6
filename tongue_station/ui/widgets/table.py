"""A read-only table with one row per item."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tongue_station.reporting.pdf import escape_html
from tongue_station.ui.widgets.theme import ACCENT_COLOUR, MUTED_COLOUR

type _Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_MAX_COLUMN_WIDTH = 260
_PADDING = 18


class _TableModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__()
        self.headers = headers
        self.rows: list[Sequence[str]] = []

    @override
    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.rows)

    @override
    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.headers)

    @override
    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.rows[index.row()][index.column()]
        if role == _TOOLTIP and (text := self.rows[index.row()][index.column()]):
            return f"<p>{escape_html(text)}</p>"
        return None

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        is_horizontal = orientation == Qt.Orientation.Horizontal
        return self.headers[section] if is_horizontal and role == _DISPLAY else None


class Table[T](QTableView):
    """Read-only table of items, in which `stretch_column` takes the remaining width.

    Printable key presses propagate to the parent widget.
    """

    item_activated = Signal(object)
    """Emitted with the selected item on Enter or a double click."""
    selection_changed = Signal(object)
    """Emitted with the selected item, or None."""

    def __init__(
        self,
        headers: Sequence[str],
        format_row: Callable[[T], Sequence[str]],
        stretch_column: int,
        placeholder: str = "",
    ) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.items: list[T] = []
        self.placeholder = placeholder
        self._format_row = format_row
        self._stretch_column = stretch_column
        self._model = _TableModel(headers)
        self.setStyleSheet(
            f"QTableView:focus {{ border-color: {ACCENT_COLOUR}; }} QHeaderView {{ border: none; }}"
            "QTableView::item { padding-left: 3px; }"
        )
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(30)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(stretch_column, QHeaderView.ResizeMode.Stretch)
        self.doubleClicked.connect(self._emit_item_activated)
        self.selectionModel().selectionChanged.connect(self._emit_selection_changed)

    @property
    def selected_item(self) -> T | None:
        """The item in the selected row, or None."""
        rows = self.selectionModel().selectedRows()
        return self.items[rows[0].row()] if rows else None

    def set_items(self, items: Iterable[T], select: Callable[[T], bool] = lambda _: False) -> None:
        """Replace all rows, and select the first item for which `select` is true."""
        self._model.beginResetModel()
        self.items = list(items)
        self._model.rows = [self._format_row(item) for item in self.items]
        self._model.endResetModel()
        for column in range(len(self._model.headers)):
            if column != self._stretch_column:
                self._resize_column(column)
        for index, item in enumerate(self.items):
            if select(item):
                self.selectRow(index)
                return
        self._emit_selection_changed()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Activate the selected item on Enter; pass text input to the parent."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._emit_item_activated()
        elif is_text_input(event):
            event.ignore()
        else:
            super().keyPressEvent(event)

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        """Select the first row when the focus arrives by Tab and none is selected."""
        super().focusInEvent(event)
        tab_reasons = Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason
        if event.reason() in tab_reasons and self.selected_item is None:
            self.selectRow(0)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the rows, or `placeholder` if there are none."""
        super().paintEvent(event)
        if not self.items:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(MUTED_COLOUR))
                area = self.viewport().rect().adjusted(16, 0, -16, 0)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area, flags, self.placeholder)

    def _resize_column(self, column: int) -> None:
        """Fit `column` to its longest texts. Qt's resize calls Python per cell, which is slow."""
        longest = heapq.nlargest(5, {cells[column] for cells in self._model.rows}, key=len)
        text_width = max(map(self.fontMetrics().horizontalAdvance, longest), default=0) + _PADDING
        header_width = self.horizontalHeader().sectionSizeHint(column)
        self.setColumnWidth(column, min(max(text_width, header_width), _MAX_COLUMN_WIDTH))

    def _emit_item_activated(self) -> None:
        if self.selected_item is not None:
            self.item_activated.emit(self.selected_item)

    def _emit_selection_changed(self) -> None:
        self.selection_changed.emit(self.selected_item)


def is_text_input(event: QKeyEvent) -> bool:
    """Return whether `event` enters a printable character other than whitespace."""
    return bool(event.text().strip()) and event.text().isprintable()
