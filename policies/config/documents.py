"""Reads a policy's text for pages and the API, and gives the text that is stored."""

import json
from typing import Any

from django.core.exceptions import ValidationError

from core.documents.credentials import HIDDEN, has_hidden
from core.documents.findings import DocumentError
from core.documents.findings_error import refusals_as_invalid
from core.documents.reading import MAX_BYTES, load_json
from core.documents.yaml_writer import as_yaml
from policies.config import engine
from policies.config.engine import Document, Refused


@refusals_as_invalid()
def read_document(text: str) -> Document:
    document = engine.read_policy(text)
    if has_hidden(document.data):
        line = text.count("\n", 0, max(text.find(HIDDEN), 0)) + 1
        raise DocumentError(f"{HIDDEN} stands for a credential that was hidden from you. Enter the credential.", line)
    return document


@refusals_as_invalid()
def without_reply_keys(text: str) -> str:
    """Check a JSON body, and drop its `warnings`, so that a reply can be sent back as it is."""
    data = load_json(text)
    if isinstance(data, dict) and isinstance(data.get("warnings"), list):
        del data["warnings"]
        return json.dumps(data, ensure_ascii=False, indent=2)
    return text


def is_json(text: str) -> bool:
    try:
        load_json(text)
    except DocumentError:
        return False
    return True


def validate_storage(data: Any) -> None:
    try:
        engine.check_storage(data)
    except Refused as refused:
        raise ValidationError([finding.message for finding in refused.findings]) from None


def as_stored(data: Any) -> str:
    """Return YAML, or JSON if the YAML is over the limit on size and could not be saved again."""
    text = as_yaml(data)
    return text if len(text.encode()) <= MAX_BYTES else json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def canonical(data: Any) -> str:
    """Return a text to compare by. In Python itself, True equals 1."""
    return json.dumps(data, sort_keys=True)
