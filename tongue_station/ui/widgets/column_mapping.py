"""An editor that shows and changes which sheet and column of a table supplies each value."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from tongue_station.i18n import tr
from tongue_station.ui.widgets.forms import create_combo_box
from tongue_station.ui.widgets.theme import create_column, create_label, create_row
from tongue_station.workflow.importing.column_mapping import ColumnMapping, format_location
from tongue_station.workflow.importing.table_reader import ColumnChoices, MappingError


class ColumnMappingEditor(QWidget):
    """One combo box per key, for one header row at a time. Hidden until a table has been read."""

    choices_changed = Signal()
    """Emitted when the user changes a sheet or a column."""
    mappings_changed = Signal()
    _mappings_read = Signal(int, object)

    def __init__(
        self, names: Mapping[str, str], required_keys: Collection[str], column_count: int
    ) -> None:
        """`names` has each key's translated name; the boxes form a grid of `column_count`."""
        super().__init__()
        self.mappings: Sequence[ColumnMapping] = ()
        self._required_keys = required_keys
        self._sheets: set[str] | None = None
        self._indices: dict[tuple[str, int], dict[str, int | None]] = {}
        self._generation = 0
        self.header_box, self.read_box = create_combo_box(()), QCheckBox(tr("Read this sheet"))
        self.header_box.setAccessibleName(tr("Headings"))
        self.header_box.setMinimumWidth(300)
        self.column_boxes = {key: create_combo_box(()) for key in names}
        grid = QGridLayout()
        grid.setVerticalSpacing(8)
        for position, (key, box) in enumerate(self.column_boxes.items()):
            box.setAccessibleName(names[key])
            box.setPlaceholderText(tr("Choose…"))
            box.activated.connect(partial(self._choose_column, key))
            cell = create_column(create_label(names[key], "muted"), box)
            cell.setSpacing(2)
            grid.addLayout(cell, *divmod(position, column_count))
            grid.setColumnStretch(position % column_count, 1)
        header_row = create_row(create_label(tr("Headings")), self.header_box, self.read_box, None)
        self.setLayout(create_column(header_row, grid))
        self.header_box.currentIndexChanged.connect(self._show_current_mapping)
        self.read_box.clicked.connect(self._choose_sheet)
        self._mappings_read.connect(self._set_mappings)
        self.hide()

    def get_choices(self) -> ColumnChoices:
        """Return a copy of the user's choices."""
        sheets = None if self._sheets is None else set(self._sheets)
        return ColumnChoices(sheets, indices={key: {**v} for key, v in self._indices.items()})

    def wrap_job[T](
        self, job: Callable[[], T], get_mappings: Callable[[T], Sequence[ColumnMapping]]
    ) -> Callable[[], T]:
        """Wrap a worker's `job` to show the mappings of its result, or of its `MappingError`."""
        generation = self._generation

        def emit_mappings(mappings: Sequence[ColumnMapping]) -> None:
            with suppress(RuntimeError):  # this widget has been deleted
                self._mappings_read.emit(generation, mappings)

        def run_job() -> T:
            try:
                result = job()
            except MappingError as error:
                emit_mappings(error.mappings)
                raise
            emit_mappings(get_mappings(result))
            return result

        return run_job

    def clear_mappings(self) -> None:
        """Discard the mappings and choices, including those of a job that is still running."""
        self._generation += 1
        self._sheets, self._indices = None, {}
        self._set_mappings(self._generation, ())

    def _set_mappings(self, generation: int, mappings: Sequence[ColumnMapping]) -> None:
        if generation != self._generation:
            return
        self.mappings = mappings
        self.header_box.clear()
        self.header_box.addItems([format_location(m.sheet, m.line) for m in mappings])
        if mappings:
            ranks = [(m.is_read, bool(self._list_unresolved_keys(m))) for m in mappings]
            self.header_box.setCurrentIndex(ranks.index(max(ranks)))
        self._show_current_mapping()
        self.setVisible(bool(mappings))
        self.mappings_changed.emit()

    def _list_unresolved_keys(self, mapping: ColumnMapping) -> list[str]:
        missing = [key for key in self._required_keys if key not in mapping.columns]
        return [*mapping.ambiguous, *missing]

    def _get_read_sheets(self) -> set[str]:
        automatic = {mapping.sheet for mapping in self.mappings if mapping.is_read}
        return automatic if self._sheets is None else self._sheets

    def _show_current_mapping(self) -> None:
        if self.header_box.currentIndex() < 0:
            return
        mapping = self.mappings[self.header_box.currentIndex()]
        is_read = mapping.sheet in self._get_read_sheets()
        self.read_box.setChecked(is_read)
        self.read_box.setVisible(bool(mapping.sheet))
        unresolved = dict.fromkeys(self._list_unresolved_keys(mapping), -1)
        chosen = self._indices.get((mapping.sheet, mapping.line), {})
        indices = {**mapping.columns, **unresolved, **chosen}
        texts = [mapping.format_column(index) for index in range(len(mapping.headings))]
        for key, box in self.column_boxes.items():
            box.clear()
            box.addItems([*texts, tr("Not read")])
            index = indices.get(key)
            box.setCurrentIndex(len(texts) if index is None else index)
            box.setEnabled(is_read)

    def _choose_column(self, key: str, index: int) -> None:
        mapping = self.mappings[self.header_box.currentIndex()]
        chosen = self._indices.setdefault((mapping.sheet, mapping.line), {})
        chosen[key] = index if index < len(mapping.headings) else None
        self._generation += 1
        self.choices_changed.emit()

    def _choose_sheet(self, is_read: bool) -> None:
        sheets, sheet = self._get_read_sheets(), self.mappings[self.header_box.currentIndex()].sheet
        self._sheets = sheets | {sheet} if is_read else sheets - {sheet}
        self._generation += 1
        self._show_current_mapping()
        self.choices_changed.emit()
