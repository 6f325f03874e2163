"""Inserts and updates many rows in a few SQL statements."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from django.db import connections, router
from django.db.models import Model

BATCH = 500

T = TypeVar("T")


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def insert(rows: Sequence[Model]) -> None:
    """Insert rows of one model. Their primary keys stay unset. PostgreSQL's COPY is several times faster for JSON."""
    if not rows:
        return
    model: Any = type(rows[0])
    connection = connections[router.db_for_write(model)]
    if connection.vendor != "postgresql":
        model.objects.bulk_create(rows, BATCH)
        return
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    quote = connection.ops.quote_name
    statement = f"COPY {quote(model._meta.db_table)} ({', '.join(quote(field.column) for field in fields)}) FROM STDIN"
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row([field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields])


def _update(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Django's bulk_update builds an expression for each value, which takes longer than the write itself."""
    model: Any = type(rows[0])
    connection = connections[router.db_for_write(model)]
    if connection.vendor != "postgresql":
        model.objects.bulk_update(rows, names)
        return
    fields = [model._meta.pk, *map(model._meta.get_field, names)]
    table, key, *columns = map(connection.ops.quote_name, [model._meta.db_table, *(field.column for field in fields)])
    # `::` binds tighter than a minus sign, and so would overflow on the lowest integer.
    one_row = f"({', '.join(f'CAST(%s AS {field.cast_db_type(connection)})' for field in fields)})"
    statement = (
        f"UPDATE {table} SET {', '.join(f'{column} = changed.{column}' for column in columns)} "
        f"FROM (VALUES {', '.join([one_row] * len(rows))}) AS changed ({', '.join([key, *columns])}) "
        f"WHERE {table}.{key} = changed.{key}"
    )
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for row in rows for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


class Changes:
    """Collects edits of rows. Only changed fields are written, so other people's edits of the rest are kept."""

    def __init__(self) -> None:
        self._rows: dict[tuple[type[Any], tuple[str, ...]], list[Model]] = defaultdict(list)

    def set(self, row: Model, fields: Mapping[str, Any]) -> None:
        values = vars(row)
        if changed := {name: value for name, value in fields.items() if values[name] != value}:
            values.update(changed)
            self._rows[type(row), tuple(changed)].append(row)

    def note(self, row: Model, before: Mapping[str, Any]) -> None:
        """Record the edits that were made to a row since `before = dict(vars(row))`."""
        if changed := tuple(name for name, value in before.items() if vars(row)[name] != value):
            self._rows[type(row), changed].append(row)

    def save(self) -> None:
        for (_, names), rows in self._rows.items():
            for batch in batches(rows):
                _update(batch, names)
        self._rows.clear()
