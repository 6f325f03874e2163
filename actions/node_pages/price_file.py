"""Reads a CSV file of prices, as spreadsheets and people write it, and refuses anything ambiguous. Pure."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from clusters.nodes.money import decimal_mark, other_currency, read_dollars
from core.documents.findings import DocumentError, Finding
from core.documents.reading import MAX_BYTES, decode_text

MOST_ROWS = 5000
# This many rows may come before the header.
MOST_TITLE_ROWS = 20
PRICE, TRANSFER = AMOUNTS = ("price_per_hour", "transfer_per_gpu_hour")
# By column, its headings without case, punctuation and currency.
HEADINGS = {
    "name": "name|group|group name|node ?group( name)?",
    PRICE: "(hourly )?price( (per )?(node )?(hour|hr|h))?",
    TRANSFER: "transfer( cost)?( (per )?gpu (hour|hr|h))?",
    "cluster": "cluster",
    "uuid": "uuid",
    "currency": "currency",
}
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAVE_AS = "Save it as CSV UTF-8."

_Line = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class PriceRow:
    line: int
    name: str
    cluster: str
    uuid: str
    # By field. An empty cell is left out.
    amounts: dict[str, Decimal]


@dataclass(frozen=True, slots=True)
class PriceFile:
    rows: list[PriceRow]
    ignored_columns: list[str]
    # What is wrong with single rows.
    findings: list[Finding]


def text_of(data: bytes) -> str:
    if data.startswith(_WORKBOOK_MARKS):
        raise DocumentError(f"This is a workbook (.xlsx, .xls or .ods) or an archive, not CSV. {_SAVE_AS}")
    try:
        return decode_text(data)
    except DocumentError as error:
        raise DocumentError(f"{error.problem} {_SAVE_AS}" if error.line else error.problem, error.line) from None


def read_prices(text: str) -> PriceFile:
    if len(text) > MAX_BYTES:
        raise DocumentError("The file is larger than 1 MiB.")
    if "\0" in text:
        raise DocumentError(f"This is not UTF-8 text. {_SAVE_AS}", text.count("\n", 0, text.index("\0")) + 1)
    delimiter, header, lines = _find_header(text.removeprefix("\ufeff"))
    columns = [_column(heading) for heading in header]
    body: list[tuple[int, list[str], dict[str, str]]] = []
    for line, cells in lines:
        if len(body) == MOST_ROWS:
            raise DocumentError(f"The file has more than {MOST_ROWS:,} rows.", line)
        if cells != header:
            body.append((line, cells, dict(zip(columns, cells, strict=False))))
    if not body:
        raise DocumentError("The file has a header, but no rows.")

    marks = {decimal_mark(row.get(field, "")) for _, _, row in body for field in AMOUNTS} - {""}
    # If commas separate the cells, the point is the decimal mark, unless other numbers show otherwise.
    mark = marks.pop() if len(marks) == 1 else "." if delimiter == "," and not marks else ""
    rows, findings = [], []
    for line, cells, row in body:
        try:
            if any(cells[len(header) :]):
                raise ValueError(
                    f"It has {len(cells)} cells, and the header {len(header)}. "
                    f"Put a value that contains {delimiter!r} in double quotes."
                )
            rows.append(_row(line, row, mark))
        except ValueError as error:
            findings.append(Finding(str(error), line))
    ignored = [heading for heading, column in zip(header, columns, strict=True) if heading and not column]
    return PriceFile(rows, ignored, findings)


def _row(line: int, cells: dict[str, str], mark: str) -> PriceRow:
    if (currency := cells.get("currency", "")).upper() not in ("", "USD", "$", "US$"):
        raise ValueError(f"Its currency is {currency[:40]}. Prices are US dollars: convert them first.")
    if not cells.get("name"):
        raise ValueError("It names no node group. Fill in its name, or remove the row if it is a total or a note.")
    amounts = {}
    for field in AMOUNTS:
        if cell := cells.get(field):
            try:
                amounts[field] = read_dollars(cell, mark)
            except ValueError as error:
                raise ValueError(f"{field}: {error}") from None
    # An export puts an apostrophe before text that a spreadsheet would run as a formula.
    return PriceRow(line, cells["name"].removeprefix("'"), cells.get("cluster", ""), cells.get("uuid", ""), amounts)


def _find_header(text: str) -> tuple[str, list[str], Iterator[_Line]]:
    """Try each delimiter until one splits a line into a valid header."""
    for delimiter in ",;\t|":
        lines, above = _lines(text, delimiter), []
        for (line, cells), _ in zip(lines, range(MOST_TITLE_ROWS + 1), strict=False):
            above.append((line, " ".join(cells)))
            columns = list(filter(None, map(_column, cells)))
            if "name" in columns and (PRICE in columns or TRANSFER in columns):
                if twice := next((column for column in columns if columns.count(column) > 1), None):
                    raise DocumentError(f"Two columns are both {twice}. Keep one.", line)
                above[-1] = (line, " ".join(cell for cell in cells if _column(cell)))
                _check_currency(above)
                while not cells[-1]:
                    cells.pop()
                return delimiter, cells, lines
    if not text.strip():
        raise DocumentError("The file is empty.")
    _check_currency(list(enumerate(text.splitlines()[:1], 1)))
    raise DocumentError(
        f"No header was found. One of the first {MOST_TITLE_ROWS} rows must have the columns name and {PRICE}, "
        f"separated by commas, semicolons or tabs. The file begins {text.strip().splitlines()[0][:80]!r}."
    )


def _check_currency(lines: list[tuple[int, str]]) -> None:
    for line, written in lines:
        if currency := other_currency(written):
            raise DocumentError(f"It mentions {currency}. Prices are US dollars: convert them first.", line)


def _lines(text: str, delimiter: str) -> Iterator[_Line]:
    """Yield the rows that are not blank, each with the line on which it starts."""
    reader, start = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            # An unclosed quote would silently swallow the rows after it.
            if any(re.search(rf"[{delimiter}][ $]{{0,3}}[0-9]", cell.partition("\n")[2]) for cell in cells):
                raise DocumentError("A double quote is not closed.", start)
            if any(stripped := [cell.strip().strip("\u200b\ufeff") for cell in cells]):
                yield start, stripped
            start = reader.line_num + 1
    except csv.Error as error:
        raise DocumentError(f"This is not CSV: {error}.", start) from None


def _column(heading: str) -> str:
    words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKC", heading[:100]).lower())
    bare = " ".join(word for word in words if word not in ("in", "us", "usd") and not other_currency(word.upper()))
    return next((column for column, pattern in HEADINGS.items() if re.fullmatch(pattern, bare)), "")
