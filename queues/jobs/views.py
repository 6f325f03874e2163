from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from actions.approvals.tables import decision_links, stop_in_effect
from actions.models import Action
from actions.workload_pages.by_hand import by_hand_links
from clusters.connections.models import oldest_observation
from core.ui.lists import ListPage
from core.ui.parts import Link
from core.ui.views import Page
from queues.jobs.explain import explain
from queues.jobs.history.models import JobHistory
from queues.jobs.models import CAUSE_TITLES, Job
from queues.jobs.tables import JobFilter, JobTable, status_badge


class Jobs(ListPage):
    title = "Jobs"
    subtitle = "The jobs that Volcano runs, and why the others wait."
    buttons = [Link("Job history", "/admin/ai/job-history", "history")]
    shows_age = True
    observed_at = staticmethod(oldest_observation)
    table_class, filterset_class = JobTable, JobFilter
    main_filters = 4
    empty_icon = "list-ordered"
    empty_title = "No jobs here"
    empty_text = "Volcano Jobs and PodGroups appear within a minute of being submitted to a connected cluster."
    visible_rows = Job.objects.visible_to


class JobDetail(Page):
    template_name = "jobs/detail.html"
    breadcrumbs = [Link("Jobs", "/admin/ai/jobs")]

    @cached_property
    def job(self) -> Job:
        return get_object_or_404(Job.objects.visible_to(self.actor), uuid=self.kwargs["uuid"])

    @property
    def title(self) -> str:
        return self.job.title

    @cached_property
    def stop(self) -> Action | None:
        return stop_in_effect(self.job.workload) if self.job.workload else None

    @property
    def buttons(self) -> list[Link]:
        links = by_hand_links(self.actor, self.job.workload)[::-1] if self.job.workload else []
        if self.stop:
            return [*(link for link in links if link.danger), *decision_links(self.actor, self.stop)]
        return links

    @cached_property
    def history(self) -> JobHistory | None:
        return JobHistory.objects.visible_to(self.actor).filter(uuid=self.kwargs["uuid"]).first()

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.history and self.history.deleted_at:
            return redirect("job-history", self.history.uuid)
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context["history"] = self.history
        why = explain(self.actor, self.job)
        others = [(CAUSE_TITLES[other["cause"]], other) for other in why.other_causes]
        context["stop"] = self.stop
        return super().get_context_data(job=self.job, status=status_badge(self.job), why=why, others=others, **context)
