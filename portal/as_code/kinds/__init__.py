"""One file for each kind of document."""

from core.registry import Registry
from portal.as_code.kinds.base import Kind

DOCUMENT_KINDS = Registry[str, Kind](key=lambda kind: kind.name)
