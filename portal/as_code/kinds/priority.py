"""The one priority policy."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from django.core.exceptions import ValidationError

from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted
from priority import services
from priority.api import PrioritySerializer
from priority.models import PriorityPolicy

NAME = "default"


class Priority(Kind):
    name = "PriorityPolicy"
    shapes_admission = True

    def stored(self) -> dict[Key, Data]:
        return dict([self.entry(NAME, _spec(PriorityPolicy.current()))])

    def read(self, context: Context, key: Key, document: Data) -> Data:
        if key.name != NAME:
            raise ValidationError({"name": f"There is one priority policy, and it is named {NAME}."})
        built_in = _spec(PriorityPolicy())
        fields = built_in | base.parse(PrioritySerializer, base.mapping(document, "spec"), services.FIELDS)
        # A value that is out of order stays as it is, for saving to refuse.
        if fields["low_value"] < fields["high_value"]:
            fields = services.with_low_capped(fields)
        return fields | {"defaults": built_in["defaults"] | base.mapping(fields, "defaults")}

    def prunable(self, stored: Iterable[Key], wanted: Collection[Key]) -> list[Key]:
        return []

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        return (Step(one.key, partial(services.store_priority, context.actor, one.fields)) for one in wanted)


def _spec(policy: PriorityPolicy) -> Data:
    return {field: base.with_sorted_keys(getattr(policy, field)) for field in services.FIELDS}
