"""Config policies, named after their type of workload. One without a workspace is global."""

import json
from collections.abc import Iterator
from functools import partial

from django.core.exceptions import ValidationError

from core.documents.credentials import hide_credentials
from policies.config import services
from policies.config.documents import canonical
from policies.config.models import ConfigPolicy, PolicyType
from policies.config.scopes import Slot
from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted


class ConfigPolicies(Kind):
    name = "ConfigPolicy"
    has_workspace = True
    shapes_admission = True

    def stored(self) -> dict[Key, Data]:
        in_force = ConfigPolicy.objects.exclude(current=None).select_related("current", "workspace")
        return base.by_name(self.entry(one.workload_type, one.data, str(one.workspace or "")) for one in in_force)

    def shown(self, document: Data) -> Data:
        return document | {"spec": hide_credentials(document["spec"])}

    def read(self, context: Context, key: Key, document: Data) -> Data:
        if key.name not in PolicyType.values:
            raise ValidationError({"name": "A config policy is named experiments or tasks."})
        if document.get("spec") is None:
            raise ValidationError({"spec": "Write constraints or invariant_config."})
        return base.mapping(document, "spec")

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        yield from (Step(key, partial(_store, context, key, None)) for key in unwanted)
        # A workspace's policy may be above a global limit that came later. It could not be saved today, so it is left
        # alone if it is unchanged, and a new global policy comes last, with its warnings.
        stored = {key: canonical(document["spec"]) for key, document in self.stored().items()}
        for one in sorted(wanted, key=lambda one: 1 if one.key.within else 0 if one.key in stored else 2):
            if stored.get(one.key) == canonical(one.fields):
                continue
            yield Step(one.key, partial(_store, context, one.key, json.dumps(one.fields, ensure_ascii=False)))


def _store(context: Context, key: Key, text: str | None) -> None:
    slot = Slot(key.name, base.workspace_named(key.within) if key.within else None)
    saved = services.store(context.actor, slot, text)
    if saved.changed:
        context.warn(key, (warning.removeprefix("Line 1: ") for warning in saved.warnings))
