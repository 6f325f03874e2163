"""Turns a refused document into Django's ValidationError, which pages and the API can show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from core.documents.findings import Finding, Refused


class Invalid(ValidationError):
    """The API lists the messages by field. The editor marks the lines of the `findings`."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = list(findings)
        by_field: dict[str, list[str]] = {}
        for finding in self.findings:
            by_field.setdefault(finding.path or NON_FIELD_ERRORS, []).append(str(finding))
        super().__init__(by_field)


@contextmanager
def refusals_as_invalid() -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        raise Invalid(refused.findings) from None
