from functools import cached_property
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from actions.replay import links, services
from actions.replay.display import Display
from actions.replay.filters import ReplaySearch
from actions.replay.forms import SettingsForm
from actions.replay.models import KEPT, Replay
from actions.replay.tables import ReplayTable, replay_links
from core.ui.lists import ListPage
from core.ui.parts import Link
from core.ui.views import ConfirmPage, FormPage, Page, PostAction

LIST_URL = "/admin/ai/replays"
REPLAYS = Link("Replays", LIST_URL)


class Replays(ListPage):
    title = REPLAYS.label
    subtitle = (
        f"What a policy would have stopped, if it had been on. A replay changes nothing, and is kept {KEPT.days} days."
    )
    table_class, filterset_class = ReplayTable, ReplaySearch
    empty_icon = "rewind"
    empty_title = "No replays yet"
    empty_text = "Choose Replay on a recycling strategy or a ScaleToZero policy, or in its form before you save it."

    def get_queryset(self) -> QuerySet[Replay]:
        return Replay.objects.visible_to(self.actor).defer("definition", "result")


class ReplayPage(Page):
    breadcrumbs: Any = [REPLAYS]

    @cached_property
    def replay(self) -> Replay:
        return get_object_or_404(Replay.objects.visible_to(self.actor), uuid=self.kwargs["uuid"])


class ReplayDetail(ReplayPage):
    template_name = "replay/detail.html"

    @property
    def title(self) -> str:
        return str(self.replay)

    @property
    def subtitle(self) -> str:
        return f"What it would have done in {self.replay.days} days. Nothing was stopped, and nothing was saved."

    @property
    def buttons(self) -> list[Link]:
        return replay_links(self.replay) if self.actor.is_admin else []

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        replay = self.replay
        if result := replay.found:
            chosen = links.setting_in(self.request, replay)
            context["display"] = Display(result, result.own if chosen is None else chosen)
        form_url = links.form_url(replay) if self.actor.is_admin else ""
        return super().get_context_data(replay=replay, result=result, form_url=form_url, **context)


class StartReplay(PostAction):
    admin_only = True
    back_url = LIST_URL
    started: Replay | None = None

    def run(self) -> str:
        query = self.request.GET or self.request.POST
        try:
            policy = UUID(query.get("policy", ""))
        except ValueError:
            raise ValidationError("Choose the policy to replay.") from None
        self.started = services.request_replay(self.actor, query.get("policy_type", ""), policy=policy)
        return ""

    def post(self, *args: Any, **kwargs: Any) -> HttpResponse:
        back = super().post(*args, **kwargs)
        return redirect("replay", self.started.uuid) if self.started else back


class RepeatReplay(ReplayPage, FormPage):
    admin_only = True
    title = "Compare other settings"
    subtitle = "The history is read once, however many settings are compared."
    form_class = SettingsForm
    submit_label = "Replay"

    @property
    def back_url(self) -> str:
        return reverse("replay", args=[self.replay.uuid])

    @property
    def breadcrumbs(self) -> list[Link]:
        return [REPLAYS, Link(self.replay.policy_name, self.back_url)]

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {name: getattr(self.replay, name) for name in SettingsForm.base_fields}}

    def save(self, **fields: Any) -> HttpResponse:
        return redirect("replay", services.repeat_replay(self.actor, self.replay, **fields).uuid)


class DeleteReplay(ReplayPage, ConfirmPage):
    admin_only = True
    back_url = LIST_URL
    consequence = "If it has not finished, it is cancelled. The policy stays as it is."

    @property
    def title(self) -> str:
        return f"Delete this replay of {self.replay.policy_name}?"

    def save(self, **fields: Any) -> str:
        services.delete_replay(self.actor, self.replay)
        return "Deleted the replay."
