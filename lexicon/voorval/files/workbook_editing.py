"""Changes cells inside an .xlsx file, and copies all else byte for byte.

Loading and saving with openpyxl would lose the values of formulas, text boxes and macros.
"""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

Cell = tuple[int, int]
"""Its row and column, counted from 1."""
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class WorkbookFile:
    """An .xlsx file whose cells can be changed while all else in it stays as it is."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._sheets: dict[str, _SheetXml] = {}

    def sheet(self, member: str) -> "_SheetXml":
        if member not in self._sheets:
            self._sheets[member] = _SheetXml(self._archive.read(member))
        return self._sheets[member]

    def has_formulas(self) -> bool:
        members = [name for name in self._archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        return any(self.sheet(member).formulas for member in members)

    def with_changes(self, changes: Mapping[str, Mapping[Cell, str]]) -> bytes:
        """The workbook with these texts in these cells, by the sheets' files."""
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for member in self._archive.namelist():
                content = self._archive.read(member)
                if changes.get(member):
                    content = self.sheet(member).with_texts(changes[member])
                elif member == "xl/workbook.xml" and b"fullCalcOnLoad" not in content:
                    # Formulas may depend on the cells that changed.
                    content = content.replace(b"<calcPr ", b'<calcPr fullCalcOnLoad="1" ')
                archive.writestr(member, content)
        return output.getvalue()


class _SheetXml:
    def __init__(self, data: bytes) -> None:
        self._root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
        self._namespace = etree.QName(self._root).namespace
        self._rows: dict[int, Any] = {}
        self._cells: dict[Cell, Any] = {}
        row_number = 0
        for row in self._root.iterfind("{*}sheetData/{*}row"):
            # The file may leave out the numbers of rows and cells that follow on.
            row_number = int(row.get("r") or row_number + 1)
            self._rows[row_number] = row
            column = 0
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r", ""))[1] if cell.get("r") else column + 1
                self._cells[row_number, column] = cell
        self.formulas = frozenset(place for place, cell in self._cells.items() if cell.find("{*}f") is not None)

    def with_texts(self, texts: Mapping[Cell, str]) -> bytes:
        for (row, column), text in texts.items():
            if row not in self._rows:
                self._rows[row] = self._element("row")
            if (row, column) not in self._cells:
                self._cells[row, column] = self._element("c")
            self._fill(self._cells[row, column], text)
        self._put_in_order()
        # Optional, and no longer true.
        etree.strip_elements(self._root, "{*}dimension")
        return etree.tostring(self._root, xml_declaration=True, encoding="UTF-8", standalone=True)

    def _fill(self, cell: Any, text: str) -> None:
        del cell[:]
        cell.attrib.pop("t", None)
        if text:
            cell.set("t", "inlineStr")
            content = self._element("t")
            content.text = _CONTROL.sub(" ", text)
            content.set(_XML_SPACE, "preserve")
            cell.append(self._element("is"))
            cell[0].append(content)

    def _put_in_order(self) -> None:
        sheet_data = self._root.find("{*}sheetData")
        assert sheet_data is not None
        for number, row in sorted(self._rows.items()):
            row.set("r", str(number))
            row.attrib.pop("spans", None)
            sheet_data.append(row)
        for (number, column), cell in sorted(self._cells.items()):
            cell.set("r", f"{get_column_letter(column)}{number}")
            self._rows[number].append(cell)

    def _element(self, name: str) -> Any:
        return self._root.makeelement(f"{{{self._namespace}}}{name}")
