"""Exports the audit log as CSV or JSON. The download is streamed, so it can have any size."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone

from core.accounts.actor import Actor
from core.accounts.visibility import text_for
from core.audit.models import Entry

FIELDS = (
    "uuid",
    "at",
    "actor",
    "actor_kind",
    "token_name",
    "approved_by",
    "event",
    "object_type",
    "object_uuid",
    "object_name",
    "cluster",
    "workspace",
    "namespace",
    "summary",
    "comment",
    "outcome",
    "before",
    "after",
)
FORMULA_SIGNS = ("=", "+", "-", "@")


def download(actor: Actor, entries: QuerySet[Entry], file_format: str) -> StreamingHttpResponse:
    rows = (shown_to(actor, row) for row in entries.values(*FIELDS).iterator(chunk_size=500))
    if file_format == "csv":
        response = StreamingHttpResponse(_csv(rows), content_type="text/csv; charset=utf-8")
    elif file_format == "json":
        response = StreamingHttpResponse(_json(rows), content_type="application/json")
    else:
        raise ValidationError({"format": "Choose csv or json."})
    name = f"audit-{timezone.localtime():%Y%m%d-%H%M%S}.{file_format}"
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    return response


def shown_to(actor: Actor, row: Any) -> Any:
    """Hide the passwords that this actor may not see. Entries keep a scheduler's whole configuration."""
    return row | {name: text_for(actor, row[name]) for name in ("before", "after")}


def _csv(rows: Iterable[Any]) -> Iterator[str]:
    # Without the byte order mark, Excel does not read the file as UTF-8.
    yield "\ufeff" + _csv_line(FIELDS)
    for row in rows:
        # Sorted, since SQLite and PostgreSQL keep the keys in different orders.
        texts = {
            name: json.dumps(row[name], ensure_ascii=False, sort_keys=True)
            for name in ("before", "after")
            if row[name] is not None
        }
        cells = {**row, **texts, "at": row["at"].isoformat()}
        yield _csv_line(as_text(str(cells[name] or "")) for name in FIELDS)


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_SIGNS) or cell.startswith(("\t", "\r", "\n")) else cell


def _json(rows: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, row in enumerate(rows):
        yield ("," if index else "") + "\n" + json.dumps(row, cls=DjangoJSONEncoder)
    yield "\n]\n"
