"""Turns pydantic's errors into sentences that say what to write."""

from difflib import get_close_matches

from pydantic_core import ErrorDetails

from core.documents.reading import Location
from policies.gpu.format.definition import FIELDS, OWNERS

_SENTENCES = {
    "missing": "This is required.",
    "bool_type": "Write true or false, without quotes.",
    "int_type": "Write a whole number, without quotes.",
    "float_type": "Write a plain number such as 4.50, without quotes, commas or a currency sign.",
    "finite_number": "Write a plain number such as 4.50.",
    "string_type": "Write text. A number, true or false needs quotes.",
    "list_type": "Write a list, such as [one, two].",
    "dict_type": "Write a mapping of keys to values.",
    "model_type": "Write a mapping of fields to values.",
    "too_short": "It is empty, which could be taken for no restriction. Name at least one, or remove the field.",
    "too_long": "It can have at most {max_length} entries.",
    "greater_than_equal": "It must be at least {ge:,.0f}.",
    "less_than_equal": "It can be at most {le:,.0f}.",
    "value_error": "{error}",
}


def sentence(error: ErrorDetails, policy_kind: object) -> str:
    if error["type"] == "extra_forbidden":
        return _unknown(error["loc"], policy_kind)
    if error["type"] == "literal_error":
        return f"Write {error['ctx']['expected']}.".replace("'", "")
    if error["type"] not in _SENTENCES:
        return f"{error['msg']}."
    return _SENTENCES[error["type"]].format(**error.get("ctx", {}))


def _unknown(at: Location, policy_kind: object) -> str:
    if at == ("metadata", "namespace"):
        return "A GpuPolicy is in no namespace. Remove this, and list the ones that it reaches in spec.namespaces."
    usable = [path for path in FIELDS if len(path) == 1 or OWNERS.get(path[1], policy_kind) == policy_kind]
    siblings = {path[-1].lower(): path[-1] for path in usable if path[:-1] == at[:-1]}
    typed = str(at[-1])[:80]
    if close := get_close_matches(typed.lower(), siblings, 1, 0.7):
        return f"There is no such field. Did you mean {siblings[close[0]]}?"
    if elsewhere := [path for path in usable if path[-1] == typed]:
        return f"There is no such field here. Did you mean {'.'.join(elsewhere[0])}? Check the indentation."
    return f"There is no such field. The fields here are {', '.join(siblings.values())}."
