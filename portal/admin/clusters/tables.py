"""The filters and tables of the lists of clusters and passes."""

from functools import cached_property

from django.urls import reverse
from django.utils.html import format_html
from django_filters import FilterSet
from django_tables2 import Column

from clusters.connections.models import Cluster
from core.options.models import Options
from core.ui.lists import SearchFilter
from core.ui.parts import Link
from core.ui.tables import AgeColumn, Table, two_lines
from core.ui.templatetags.ui import badge


class ClusterSearch(FilterSet):
    search = SearchFilter("name")


class ClusterFilter(ClusterSearch):
    class Meta:
        model = Cluster
        fields = ["name", "automation_paused"]


def automation_badge(cluster: Cluster, options: Options) -> str:
    if options.automation_paused:
        return badge("Paused everywhere", "warning")
    return badge("Paused", "warning") if cluster.automation_paused else badge("Automation on", "success")


def pause_link(cluster: Cluster) -> Link:
    if cluster.automation_paused:
        return Link("Resume automation", reverse("cluster-resume", args=[cluster.name]), "play", post=True)
    return Link("Pause automation", reverse("cluster-pause", args=[cluster.name]), "pause", post=True)


class ClusterSummaryTable(Table):
    """All that workspace roles may know of a cluster. Leaving a column out also keeps it from being sorted on."""

    name = Column()
    observed_at = AgeColumn(verbose_name="Last read", default="Never")
    automation_paused = Column(verbose_name="Automation")

    @cached_property
    def options(self) -> Options:
        return Options.current()

    def render_name(self, record: Cluster) -> str:
        detail = record.get_connection_display() if self.actor.reads_everything else ""
        return two_lines(record.name, detail, reverse("cluster-detail", args=[record.name]))

    def render_automation_paused(self, record: Cluster) -> str:
        return automation_badge(record, self.options)


class ClusterTable(ClusterSummaryTable):
    gpu_capacity = Column(verbose_name="GPUs")
    prometheus_url = Column(verbose_name="Prometheus", orderable=False, empty_values=())

    def render_automation_paused(self, record: Cluster) -> str:
        alarm = badge("Alarm", "danger") if record.alarm_raised_at else ""
        return format_html("{} {}", super().render_automation_paused(record), alarm)

    def render_prometheus_url(self, record: Cluster) -> str:
        if not record.prometheus_url:
            return badge("Not set", "warning")
        if record.metrics_error:
            return badge("Failing", "danger")
        return badge("OK", "success") if record.observed_at else badge("Not read yet")

    def row_actions(self, record: Cluster) -> list[Link]:
        if not self.actor.is_admin:
            return []
        return [
            Link("Edit", reverse("cluster-edit", args=[record.name]), "pencil"),
            pause_link(record),
            Link("Disconnect", reverse("cluster-delete", args=[record.name]), "unplug", danger=True),
        ]
