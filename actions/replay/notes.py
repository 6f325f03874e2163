"""What a replay cannot know, in words for whoever reads its result."""

from collections.abc import Iterator
from datetime import datetime

from django.template.defaultfilters import pluralize

from actions.models import Action
from actions.proposals.stops import Policy
from core.options.modes import Mode

NODES_UNREAD = "The nodes of {cluster} could not be read, so a policy for certain pools or nodes matched nothing there."


def caveats(policy: Policy, since: datetime) -> Iterator[str]:
    stops = Action.objects.stops().filter(policy_uuid=policy.uuid, steps_sent__gt=0, started_at__gte=since)
    if count := stops.count():
        yield (
            f"This policy really made {count} stop{pluralize(count)} in this time. A stopped workload has no readings, "
            "so what those freed is missing here."
        )
    if policy.only_when_needed:
        yield "Which jobs waited is not recorded, so every stop counts as needed. The strategy would make fewer."
    if policy.mode == Mode.AUTOMATIC:
        yield "A stop that needs approval in Automatic mode, such as one that loses files, counts as approved at once."
    else:
        yield "Every stop counts as approved at once."
    yield "Snoozes, rejections, pauses, the limit on automatic stops and the alarm are left out."
    yield "Exemptions, types, policy rules, workspaces and node labels count as last seen, for the whole time."
    yield "Container restarts and pods that never ran are not recorded. Either would have delayed a stop."
    yield "Workloads that were still idle at the end may become busy, so the latest stops may still turn into regrets."
