from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ValidationError
from rest_framework.parsers import BaseParser

from core.documents.findings import DocumentError
from core.documents.reading import MAX_BYTES, decode_text, load_json, load_yaml

YAML_TYPES = ("application/yaml", "text/yaml", "application/x-yaml")


class TextParser(BaseParser):
    """Returns the body as text, so that its comments and line numbers are kept."""

    max_bytes = MAX_BYTES

    def read(self, text: str) -> Any:
        return text

    def parse(
        self, stream: IO[bytes], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return self.read(decode_text(stream.read(self.max_bytes + 1), self.max_bytes))
        except DocumentError as error:
            raise ValidationError({"non_field_errors": [str(error)]}) from None


class JsonParser(TextParser):
    media_type = "application/json"

    def read(self, text: str) -> Any:
        return load_json(text, self.max_bytes)


class YamlParser(TextParser):
    def read(self, text: str) -> Any:
        return load_yaml(text)


def for_json_and_yaml(parser: type[TextParser], yaml_parser: type[TextParser] | None = None) -> list[type[TextParser]]:
    by_type = {"application/json": parser} | dict.fromkeys(YAML_TYPES, yaml_parser or parser)
    return [type(one.__name__, (one,), {"media_type": name}) for name, one in by_type.items()]
