from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from clusters.metrics.chart import ChartPoint
from core.ui.charts import Series, Threshold, TimeChart, Window


def usage_chart(
    name: str, points: Sequence[ChartPoint], rule: Mapping[str, Any], start: datetime, end: datetime
) -> TimeChart:
    """Compute and memory use, with the thresholds and the duration of the idle rule."""
    thresholds = [Threshold(f"Compute {rule['compute_below']:g}%", rule["compute_below"])]
    if rule["memory_below"] is not None:
        thresholds.append(Threshold(f"Memory {rule['memory_below']:g}%", rule["memory_below"], "info"))
    judged_from = end - timedelta(hours=rule["duration_hours"])
    return TimeChart(
        f"Peak use of {name}",
        [
            Series("Compute", [(point.at, point.compute) for point in points]),
            Series("Memory", [(point.at, point.memory) for point in points]),
        ],
        min(start, end - timedelta(minutes=10)),
        end,
        thresholds,
        Window(f"Last {rule['duration_hours']:g} h", max(start, judged_from), end),
    )
