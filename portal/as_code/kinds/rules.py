"""Policy rules, and their order."""

from collections.abc import Iterator
from functools import partial
from math import inf

from core.accounts.actor import Actor
from core.documents.credentials import hide_credentials
from policies.rules import services
from policies.rules.api import PolicyRuleSerializer
from policies.rules.models import PolicyRule
from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted

FIELDS = ("precedence", "policy", "tag", "rules")
IDENTIFIER = ("source", "key", "value")


class Rules(Kind):
    name = "PolicyRule"

    def stored(self) -> dict[Key, Data]:
        return dict(self.entry(rule.name, _spec(rule)) for rule in PolicyRule.objects.select_related("gpu_policy"))

    def shown(self, document: Data) -> Data:
        rules = [{"identifiers": list(map(_hidden, rule["identifiers"]))} for rule in document["spec"]["rules"]]
        return document | {"spec": document["spec"] | {"rules": rules}}

    def read(self, context: Context, key: Key, document: Data) -> Data:
        fields = {"tag": ""} | base.parse(PolicyRuleSerializer, base.mapping(document, "spec"), FIELDS)
        return {field: value for field, value in fields.items() if value is not None}

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        yield from (Step(key, partial(_delete, context.actor, key)) for key in unwanted)
        places: dict[int, Key] = {}
        # From the front, so that making room for one shifts only those that are still to be placed.
        for one in sorted(wanted, key=lambda one: one.fields.get("precedence", inf)):
            place = one.fields.get("precedence")
            if place is not None and places.setdefault(place, one.key) != one.key:
                context.problems.lines.append(one.source.say(f"{places[place]} has {place} too.", "precedence"))
            else:
                yield Step(one.key, partial(_save, context.actor, one, places))


def _spec(rule: PolicyRule) -> Data:
    rules = [
        {"identifiers": [{part: one[part] for part in IDENTIFIER if part in one} for one in item["identifiers"]]}
        for item in rule.rules
    ]
    return {field: getattr(rule, field) for field in FIELDS} | {"rules": rules}


def _hidden(identifier: Data) -> Data:
    if identifier["source"] != "env" or "value" not in identifier:
        return identifier
    return identifier | {"value": hide_credentials(identifier["value"], name=identifier["key"])}


def _save(actor: Actor, one: Wanted, places: dict[int, Key]) -> None:
    rule = PolicyRule.objects.filter(name=one.key.name).first()
    if rule is None:
        services.create_rule(actor, name=one.key.name, **one.fields)
        return
    place = one.fields.get("precedence", rule.precedence)
    passes_placed = any(rule.precedence < other < place for other in places)
    if passes_placed and PolicyRule.objects.filter(precedence=place).exists():
        # Moving back would shift the placed ones forward. Coming from the end shifts only later ones.
        services.update_rule(actor, rule, precedence=None)
    services.update_rule(actor, rule, **one.fields)


def _delete(actor: Actor, key: Key) -> None:
    for rule in PolicyRule.objects.filter(name=key.name):
        services.delete_rule(actor, rule)
