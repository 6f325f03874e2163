from datetime import datetime

from actions.models import Action
from actions.store.evidence import points_in
from clusters.workloads.charts import usage_chart
from core.ui.charts import TimeChart


def evidence_chart(action: Action) -> TimeChart | None:
    """Return None if its evidence is not a chart of usage."""
    if action.changes_nodes or action.by_hand:
        return None
    points, end = points_in(action.evidence), datetime.fromisoformat(action.evidence["checked_at"])
    known = [point.at for point in points if point.compute is not None]
    return usage_chart(action.target_name, points, action.evidence, min(known, default=action.idle_since), end)
