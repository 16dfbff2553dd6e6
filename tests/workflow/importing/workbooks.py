"""Workbooks for tests."""

import openpyxl


def write_workbook(path, sheets, formats=None, merges=()):
    """Write `sheets` (rows by name); `formats` by cell and `merges` apply to the first sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        book.worksheets[0][cell].number_format = number_format
    for cell_range in merges:
        book.worksheets[0].merge_cells(cell_range)
    book.save(path)
    return path
