"""Recycling strategies."""

from collections.abc import Iterator
from functools import partial

from core.accounts.actor import Actor
from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted
from recycling import services
from recycling.api import StrategySerializer
from recycling.models import Strategy

FIELDS = tuple(field for field in services.FIELDS if field != "name")
PARENTS = ("workspace", "project")


class Strategies(Kind):
    name = "RecyclingStrategy"

    def stored(self) -> dict[Key, Data]:
        return base.by_name(self.entry(one.name, _spec(one)) for one in Strategy.objects.select_related(*PARENTS))

    def read(self, context: Context, key: Key, document: Data) -> Data:
        # A file without `enabled` must not enable a strategy that someone has disabled.
        defaults = {field: getattr(Strategy(), field) for field in FIELDS if field != "enabled"}
        return defaults | base.parse(StrategySerializer, base.mapping(document, "spec"), FIELDS)

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        yield from (Step(key, partial(_delete, context.actor, key)) for key in unwanted)
        yield from (Step(one.key, partial(_save, context.actor, one)) for one in wanted)


def _spec(strategy: Strategy) -> Data:
    spec = {}
    for field in FIELDS:
        value = getattr(strategy, field)
        if field in ("max_run_hours", "max_snooze_hours") and value is None:
            continue
        if field not in PARENTS:
            spec[field] = int(value) if isinstance(value, float) and value.is_integer() else value
        elif value:
            spec[field] = value.name
    return spec


def _save(actor: Actor, one: Wanted) -> None:
    if strategy := Strategy.objects.filter(name=one.key.name).first():
        services.update_strategy(actor, strategy, **one.fields)
    else:
        services.create_strategy(actor, name=one.key.name, **one.fields)


def _delete(actor: Actor, key: Key) -> None:
    for strategy in Strategy.objects.filter(name=key.name):
        services.delete_strategy(actor, strategy)
