"""Shows each field of a manifest in a form, and reads it back. `policies.gpu.format` does the validation."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django import forms

from core.documents.document import value_at
from policies.gpu.format import MODES
from policies.gpu.format.definition import FIELDS

Data = dict[str, Any]


@dataclass(frozen=True)
class Text:
    # Such as `spec.idle.for`, which is also the form field's name.
    path: str
    hint: str = ""

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(self.path.split("."))

    def field(self, data: Data) -> forms.Field:
        return forms.CharField(**self.options(data))

    def options(self, data: Data) -> dict[str, Any]:
        defined = FIELDS[self.steps]
        return {
            "label": defined.title,
            "help_text": f"{defined.description} {self.hint}".strip(),
            "required": False,
            "initial": self.shown(data),
        }

    def shown(self, data: Data) -> Any:
        # A browser drops line breaks from an input, which would look like an edit.
        return " ".join(self.text(value_at(data, *self.steps)).split())

    def text(self, value: Any) -> str:
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    def parse(self, typed: Any) -> Any:
        """None leaves the field out. Input that cannot be parsed stays text, and validation refuses it later."""
        return typed or None


class Number(Text):
    def parse(self, typed: str) -> Any:
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", typed):
            return float(typed) if "." in typed else int(typed)
        return typed or None


@dataclass(frozen=True)
class Names(Text):
    hint: str = "Separate them with commas."

    def text(self, value: Any) -> str:
        return ", ".join(map(super().text, value)) if isinstance(value, list) else super().text(value)

    def parse(self, typed: str) -> Any:
        return _split(typed) if typed else None


@dataclass(frozen=True)
class Pairs(Text):
    hint: str = "Write key=value, with commas between."

    def text(self, value: Any) -> str:
        plain = super().text
        return (
            ", ".join(f"{key}={plain(one)}" for key, one in value.items()) if isinstance(value, dict) else plain(value)
        )

    def parse(self, typed: str) -> Any:
        pairs = [part.partition("=") for part in _split(typed)]
        mapping = {key.strip(): value.strip() for key, equals, value in pairs if equals}
        return mapping if mapping and len(mapping) == len(pairs) else typed or None


class Mode(Text):
    def field(self, data: Data) -> forms.Field:
        # A mode that is misspelled in the YAML must stay as it is until someone corrects it.
        modes = filter(None, dict.fromkeys([*MODES, self.shown(data)]))
        choices = [("", "The portal's default mode"), *((mode, mode) for mode in modes)]
        return forms.CharField(widget=forms.Select(choices=choices), **self.options(data))


class Switch(Text):
    @property
    def default(self) -> bool:
        return bool(FIELDS[self.steps].default)

    def field(self, data: Data) -> forms.Field:
        # Only respectPodDisruptionBudgets is on by default, and it may never be turned off.
        return forms.BooleanField(disabled=self.default and self.shown(data), **self.options(data))

    def shown(self, data: Data) -> bool:
        value = value_at(data, *self.steps)
        return self.default if value is None else value is True

    def parse(self, typed: bool) -> bool | None:
        return None if typed == self.default else typed


def edited(data: Data, controls: list[Text], typed: Data) -> Data:
    """Change only the fields whose controls were changed. Everything else stays as it was written."""
    data = deepcopy(data)
    for control in controls:
        if typed[control.path] != control.shown(data):
            _put(data, control.steps, control.parse(typed[control.path]))
    return data


def _put(data: Data, steps: tuple[str, ...], value: Any) -> None:
    key = steps[0]
    if steps[1:]:
        inner = dict(data[key]) if isinstance(data.get(key), dict) else {}
        _put(inner, steps[1:], value)
        value = inner or None
    if value is None:
        data.pop(key, None)
    else:
        data[key] = value


def _split(typed: str) -> list[str]:
    return [part.strip() for part in typed.split(",") if part.strip()]
