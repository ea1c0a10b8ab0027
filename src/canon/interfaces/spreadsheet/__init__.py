"""A run as a workbook or a CSV file, and the way back for what people change in one."""

from typing import TYPE_CHECKING

from canon.core.exports import lazy
from canon.interfaces.spreadsheet.csv_file import csv_bytes
from canon.interfaces.spreadsheet.workbook import workbook_bytes

if TYPE_CHECKING:
    from canon.interfaces.spreadsheet.sheet_import import Imported, import_sheet

__all__ = ["Imported", "csv_bytes", "import_sheet", "workbook_bytes"]
__getattr__ = lazy(
    __name__,
    **dict.fromkeys(("Imported", "import_sheet"), "interfaces.spreadsheet.sheet_import"),
)
