from typing import Any

from django_filters import CharFilter, FilterSet
from django_tables2 import Column

from core.ui.lists import ListPage
from core.ui.parts import Segment
from core.ui.tables import Table
from queues.availability import services
from queues.availability.free_gpus import Stock


class AvailabilityFilter(FilterSet):
    queue = CharFilter("name", label="Queue", max_length=253)
    cluster = CharFilter("cluster__name", label="Cluster", max_length=63)


class QueuePages(Table):
    """Only pages the queues. The template draws each as a card."""

    name = Column()


class Availability(ListPage):
    template_name = "availability/page.html"
    title = "What is free"
    subtitle = "Free GPUs, the largest gang that could start now in each queue, and who is in line."
    table_class, filterset_class, page_size = QueuePages, AvailabilityFilter, 10
    visible_rows = services.usable_queues

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        wanted = self.request.GET.get("cluster", "").strip()
        clusters = services.free_gpus(self.actor)
        return context | {
            "has_clusters": bool(clusters),
            "clusters": [
                (one, [(gpus.model, gpus.stock, _segments(gpus.stock)) for gpus in one.gpus])
                for one in clusters
                if wanted in ("", one.cluster)
            ],
            "queues": services.availability_of(self.actor, (row.record for row in context["table"].page.object_list)),
            "too_much": services.TOO_MUCH,
        }


def _segments(stock: Stock) -> list[Segment]:
    unavailable = [Segment("Unavailable", stock.unavailable, "warning")] if stock.unavailable else []
    return [Segment("Free", stock.free, "success"), Segment("In use", stock.in_use, "neutral"), *unavailable]
