"""The effective policy as rows, each with its source."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.documents.findings import Location, dotted
from core.documents.yaml_writer import as_yaml
from policies.config.engine import Effective


@dataclass(frozen=True)
class Row:
    key: str
    value: str
    source: str

    @property
    def tone(self) -> str:
        return "accent" if self.source == "Global" else "info"


def rows_of(effective: Effective) -> list[Row]:
    def rows(value: Any, at: Location) -> Iterator[Row]:
        if isinstance(value, dict) and dotted(at) not in effective.sources:
            for key, one in value.items():
                yield from rows(one, (*at, key))
        elif isinstance(value, list) and dotted((*at, 0)) in effective.sources:
            for index, one in enumerate(value):
                yield from rows(one, (*at, index))
        else:
            text = value if isinstance(value, str) else as_yaml(value).rstrip()
            yield Row(dotted(at), text, effective.sources[dotted(at)].capitalize())

    return list(rows(effective.data, ()))
