"""Writes YAML that every reader takes the same way."""

import math
import re
from typing import Any

import yaml

# What PyYAML would leave bare, though YAML 1.2 or Go's library (kubectl, Volcano) would not read it as text.
_LOOKS_TYPED = re.compile(r"[-+.0-9][-+.0-9e]*|[-+]?0[xob][0-9a-f]+|true|false|null|y|n", re.IGNORECASE)
_TEXT_TAG = "tag:yaml.org,2002:str"


def as_yaml(data: Any, *, inline_lists: bool = False, like_helm: bool = False) -> str:
    """Reads back the same here, in kubectl and in Volcano. It keeps the keys' order, and is safe to print."""
    writer = _InlineListWriter if inline_lists else _HelmWriter if like_helm else _YamlWriter
    text = yaml.dump(data, Dumper=writer, sort_keys=False, allow_unicode=True, width=math.inf)
    # What PyYAML leaves of these, such as direction marks, is inside double quotes, where escapes count.
    text = re.sub(r"[^\n -~]", lambda found: found[0] if found[0].isprintable() else f"\\U{ord(found[0]):08x}", text)
    return text.replace("\n...\n", "\n")


class _YamlWriter(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        return str(super().choose_scalar_style()).replace("'", '"')

    def represent_str(self, data: str) -> yaml.ScalarNode:
        if data.isprintable():
            style = '"' if _LOOKS_TYPED.fullmatch(data.replace("_", "")) else None
        else:
            is_lines = data.strip() and data.replace("\n", "").isprintable() and not data.endswith("\n\n")
            style = "|" if is_lines else '"'
        return self.represent_scalar(_TEXT_TAG, data, style)


class _InlineListWriter(_YamlWriter):
    def represent_list(self, data: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)


class _HelmWriter(_YamlWriter):
    """As Volcano's chart lays out its configuration, so that a diff against that shows only what changed."""

    increase_indent = yaml.SafeDumper.increase_indent

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_word = re.fullmatch(r"[A-Za-z][\w./-]*", data, re.ASCII)
        return super().represent_str(data) if is_word else self.represent_scalar(_TEXT_TAG, data, '"')


_YamlWriter.add_representer(str, _YamlWriter.represent_str)
_InlineListWriter.add_representer(list, _InlineListWriter.represent_list)
_HelmWriter.add_representer(str, _HelmWriter.represent_str)
