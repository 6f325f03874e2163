from typing import Any

from django.db.models import F
from django.urls import reverse

from actions.approvals.tables import decision_links
from actions.models import Action, State
from clusters.workloads.models import CARDS
from core.audit.models import Entry
from core.options.models import Options
from core.ui.parts import Link, Segment
from core.ui.views import Page
from portal.dashboard.figures import GpuUse, figures, policy_lines
from portal.dashboard.findings import findings
from portal.monitoring.status import cluster_statuses

ROWS = 6


class Overview(Page):
    template_name = "dashboard/overview.html"
    title = "Overview"
    subtitle = "Who holds the GPUs, how many do no work, and what your policies propose."

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        actor = self.actor
        numbers = figures(actor)
        free = [] if numbers.capacity is None else [_rest("Free", numbers.capacity - numbers.gpus.allocated)]
        of_capacity = "" if numbers.capacity is None else f"of {numbers.capacity:,}, with "
        holding = numbers.gpus.holding_memory
        largest = max((use.allocated for use in numbers.by_workspace), default=0)
        actions = Action.objects.visible_to(actor).defer("evidence")
        pending = actions.filter(state=State.PENDING).order_by(CARDS.desc(), "idle_since", "id")
        scheduled = actions.stops().filter(state=State.SCHEDULED)
        scheduled = scheduled.order_by(F("snoozed_until").asc(nulls_first=True), "stop_from", "id")
        return super().get_context_data(
            figures=numbers,
            policies=policy_lines(actor, numbers),
            idle_hint=f"doing no work; {holding:,} spared for holding memory" if holding else "held, and doing no work",
            allocated_hint=f"{of_capacity}{numbers.gpus_waiting:,} more asked for",
            fleet=[*_segments(numbers.gpus), *free],
            workspaces=[
                (use, [*_segments(use), _rest("", largest - use.allocated)]) for use in numbers.by_workspace[: 2 * ROWS]
            ],
            pending=[(action, self._offered(action, "Approve", "Snooze")) for action in pending[:ROWS]],
            scheduled=[(action, self._offered(action, "Snooze")) for action in scheduled[:ROWS]],
            findings=findings(actor),
            entries=Entry.objects.visible_to(actor)[:ROWS],
            clusters=[(one.cluster, *one.health) for one in cluster_statuses() if actor.has_access],
            paused=Options.current().automation_paused,
            connect=Link("Connect Cluster", reverse("cluster-create")) if actor.is_admin else None,
            **context,
        )

    def _offered(self, action: Action, *labels: str) -> Link | None:
        return next((link for link in decision_links(self.actor, action) if link.label in labels), None)


def _segments(use: GpuUse) -> list[Segment]:
    return [
        Segment("Used", use.used, "success"),
        Segment("Idle", use.idle, "warning"),
        Segment("Unknown", use.unknown, "info"),
    ]


def _rest(label: str, gpus: float) -> Segment:
    return Segment(label, max(0, gpus), "neutral")
