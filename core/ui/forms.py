"""Shared widgets, and the renderer that gives every form the same look."""

from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.forms.renderers import TemplatesSetting
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


class StyledField(forms.BoundField):
    @property
    def is_switch(self) -> bool:
        return isinstance(self.field.widget, forms.CheckboxInput)

    def build_widget_attrs(self, attrs: dict[str, Any], widget: forms.Widget | None = None) -> dict[str, Any]:
        attrs = super().build_widget_attrs(attrs, widget)
        widget = widget or self.field.widget
        if widget.is_hidden:
            return attrs
        if isinstance(widget, forms.RadioSelect):
            style = "choices"
        elif isinstance(widget, forms.CheckboxInput):
            style = "form-check-input"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        classes = [style, widget.attrs.get("class"), attrs.get("class"), "is-invalid" if self.errors else ""]
        return {**attrs, "class": " ".join(str(name) for name in classes if name)}


class Renderer(TemplatesSetting):
    form_template_name = "ui/fields.html"
    field_template_name = "ui/field.html"
    bound_field_class = StyledField


class DateTimeInput(forms.DateTimeInput):
    """Shows the browser's date and time picker."""

    input_type = "datetime-local"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%dT%H:%M")


class SuggestingInput(forms.TextInput):
    """A text input for which the browser suggests values."""

    def __init__(self, suggestions: list[str]) -> None:
        super().__init__({"autocomplete": "off"})
        self.suggestions = suggestions

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        field = super().render(name, value, {**(attrs or {}), "list": f"{name}-suggestions"}, renderer)
        options = format_html_join("", '<option value="{}"></option>', ([text] for text in self.suggestions))
        return format_html('{}<datalist id="{}-suggestions">{}</datalist>', field, name, options)


def add_errors(form: forms.BaseForm, error: ValidationError) -> None:
    """Show a service's errors at their fields, and at the top if the form has no such field."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    for name, texts in by_field.items():
        for text in texts:
            if name in form.fields and not form[name].is_hidden:
                form.add_error(name, text)
            else:
                form.add_error(None, text if name == NON_FIELD_ERRORS else f"{name}: {text}")


class YamlEditor(forms.Textarea):
    """A textarea with line numbers. It marks the lines that `ui/yaml_findings.html` lists for it."""

    template_name = "ui/yaml_editor.html"

    class Media:
        css = {"all": ["yaml-editor.css"]}
        js = [forms.Script("yaml-editor.js", defer=True)]

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        plain = {"wrap": "off", "spellcheck": "false", "autocapitalize": "off", "autocorrect": "off", "rows": 22}
        super().__init__(plain | (attrs or {}))


class YamlField(forms.CharField):
    widget = YamlEditor

    def __init__(self, **options: Any) -> None:
        # Stripping would shift the line numbers, and unindent only the first line of an indented paste.
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        """Browsers send every line break as CRLF."""
        return (super().to_python(value) or "").replace("\r\n", "\n")
