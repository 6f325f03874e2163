"""Saving policy rules."""

from typing import Any
from uuid import UUID, uuid4

from django.db.models import F, Max

from actions.passes import request_all_passes
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, reverting, state_before
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.errors import Conflict
from policies.rules.catalog import find_policy
from policies.rules.checks import clean_rules
from policies.rules.models import LAST_PRECEDENCE, PolicyRule

AUDITED_AS = "policy-rule"
FIELDS = ("name", "policy", "tag", "precedence", "rules")


@saving()
def create_rule(actor: Actor, *, uuid: UUID | None = None, **fields: Any) -> PolicyRule:
    actor.require_admin()
    rule = fill_in(actor, PolicyRule(uuid=uuid or uuid4()), fields)
    _free_precedence(rule, None)
    rule.save()
    summary = f"Created the policy rule {rule}."
    audit.record(actor, "created", _subject(rule), summary, after=state_of(rule), reversible=True)
    request_all_passes()
    return rule


@saving()
def update_rule(actor: Actor, rule: PolicyRule, *, version: int | None = None, **changes: Any) -> PolicyRule:
    actor.require_admin()
    rule = locked(rule, version)
    before = state_of(rule)
    after = state_of(fill_in(actor, rule, changes))
    if after != before:
        _free_precedence(rule, before["precedence"])
        commit_edit(actor, rule, _subject(rule), before, after, reversible=True)
        request_all_passes()
    return rule


@saving()
def move_rule(actor: Actor, rule: PolicyRule, *, up: bool) -> PolicyRule:
    actor.require_admin()
    rule, rules = locked(rule), PolicyRule.objects
    earlier, later = rules.filter(precedence__lt=rule.precedence), rules.filter(precedence__gt=rule.precedence)
    neighbour = earlier.last() if up else later.first()
    if neighbour is None:
        raise Conflict(f"{rule} is already {'first' if up else 'last'}.")
    return update_rule(actor, rule, precedence=neighbour.precedence)


@saving()
def delete_rule(actor: Actor, rule: PolicyRule) -> None:
    actor.require_admin()
    rule = locked(rule)
    summary = f"Deleted the policy rule {rule}."
    audit.record(actor, "deleted", _subject(rule), summary, before=state_of(rule), reversible=True)
    rule.delete()
    request_all_passes()


@saving()
@reverting()
def revert_rule(actor: Actor, entry: Entry) -> None:
    """Other rules may have shifted it since, so its precedence is put back only if the entry changed that."""
    rule = PolicyRule.objects.select_for_update().filter(uuid=entry.object_uuid).first()
    after: State = entry.after or {}
    before = state_before(entry, state_of(rule) | {"precedence": after.get("precedence")} if rule else None)
    if rule is None:
        create_rule(actor, uuid=entry.object_uuid, **before)
    elif before:
        update_rule(actor, rule, **{field: value for field, value in before.items() if value != after[field]})
    else:
        delete_rule(actor, rule)


def fill_in(actor: Actor, rule: PolicyRule, fields: dict[str, Any]) -> PolicyRule:
    """Set and check the fields, saving nothing."""
    problems, fields = Problems(), dict(fields)
    if policy := problems.check("policy", find_policy, actor, fields.pop("policy", rule.policy)):
        rule.point_at(policy)
    if fields.get("precedence", rule.precedence) is None:
        last = PolicyRule.objects.exclude(pk=rule.pk).aggregate(last=Max("precedence"))["last"]
        fields["precedence"] = min((last or 0) + 1, LAST_PRECEDENCE)
    assign(rule, fields, FIELDS)
    rule.rules = problems.check("rules", clean_rules, rule.rules)
    if not 1 <= rule.precedence <= LAST_PRECEDENCE:
        problems.add("precedence", f"Give a number from 1 to {LAST_PRECEDENCE:,}.")
    problems.check_model(rule, exclude=["rules", "precedence"])
    problems.raise_any()
    return rule


def state_of(rule: PolicyRule) -> State:
    return {field: getattr(rule, field) for field in FIELDS}


def _free_precedence(rule: PolicyRule, old_precedence: int | None) -> None:
    """Free the rule's precedence. Other rules shift toward its old precedence, or toward the end."""
    others = PolicyRule.objects.exclude(pk=rule.pk)
    taken = set(others.values_list("precedence", flat=True))
    step = -1 if old_precedence is not None and old_precedence < rule.precedence else 1
    free = rule.precedence
    while free in taken:
        free += step
    # Uniqueness is checked row by row, so each moves into a place that is already empty.
    PolicyRule.objects.filter(pk=rule.pk).update(precedence=-F("precedence"))
    for place in range(free, rule.precedence, -step):
        others.filter(precedence=place - step).update(precedence=place, version=F("version") + 1)


def _subject(rule: PolicyRule) -> audit.Subject:
    return audit.Subject(AUDITED_AS, rule.uuid, rule.name)
