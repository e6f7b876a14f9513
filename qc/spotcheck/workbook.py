"""A form for a person to fill in a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bioblind._core.errors import InputError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LINE_POINTS, _MOST_POINTS = 15, 409

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Column:
    width: int
    choices: Sequence[str] = ()
    wraps: bool = True


@dataclass(frozen=True)
class Form:
    title: str
    columns: Mapping[str, Column]
    instructions: Sequence[str]

    def as_file(self, rows: Rows, suffix: str) -> bytes:
        """Write the form as a workbook or as CSV.

        CSV has no cell types, so no text in `rows` may start like a formula or a date.
        """
        table = [list(self.columns), *([_CONTROL_CHARACTERS.sub(" ", text) for text in row] for row in rows)]
        if suffix == ".xlsx":
            return self._workbook(table)
        text = io.StringIO()
        csv.writer(text).writerows(table)
        return text.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for Windows-1252

    def _workbook(self, table: Rows) -> bytes:
        from openpyxl import Workbook
        from openpyxl.styles import Alignment, Font, PatternFill
        from openpyxl.utils import get_column_letter
        from openpyxl.worksheet.datavalidation import DataValidation

        book = Workbook()
        sheet = book.worksheets[0]
        sheet.title, sheet.freeze_panes = self.title, "B2"
        for number, row in enumerate(table, start=1):
            cells = list(zip(self.columns.values(), row, strict=True))
            for position, (column, text) in enumerate(cells, start=1):
                cell = sheet.cell(number, position, text or None)
                cell.data_type, cell.number_format = "s", "@"
                cell.alignment = Alignment(wrap_text=column.wraps, vertical="top")
                if number == 1:
                    cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="DBE8F6")
            lines = max(_lines(text, column.width) for column, text in cells if column.wraps)
            sheet.row_dimensions[number].height = min(_MOST_POINTS, _LINE_POINTS * (lines + (number > 1)))
        for position, column in enumerate(self.columns.values(), start=1):
            letter = get_column_letter(position)
            sheet.column_dimensions[letter].width = column.width
            if column.choices:
                menu = DataValidation("list", f'"{",".join(column.choices)}"', allow_blank=True, showErrorMessage=True)
                menu.prompt, menu.showInputMessage = "The sheet Instructions explains the choices.", True
                menu.add(f"{letter}2:{letter}{len(table)}")
                sheet.add_data_validation(menu)

        notes = book.create_sheet("Instructions")
        notes.column_dimensions["A"].width = 110
        for line in self.instructions:
            notes.append([line])
        file = io.BytesIO()
        try:
            book.save(file)
        except Exception as error:  # openpyxl writes temporary files, and its XML library has errors of its own
            raise InputError(
                f"The workbook could not be made ({error}). Free some space for temporary files."
            ) from error
        return file.getvalue()


def as_choice(cell: str | None) -> str:
    """Spell what a person typed as a choice is spelt: "Names gene" is names_gene, and 3.0 is 3."""
    return re.sub(r"[\s-]+", "_", re.sub(r"[.,]0$", "", cell or "").lower())


def _lines(text: str, width: int) -> int:
    return sum(1 + len(line) // width for line in text.split("\n"))
