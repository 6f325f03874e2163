from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from actions.approvals.api import ActionSerializer
from actions.workload_pages.api import WorkloadSerializer
from clusters.api_fields import Cards
from core.api.views import PortalView
from policies.requests.api import RequestSerializer
from portal.my_work.summary import MOST_LISTED, summary_for
from portal.teams.api import MonthSerializer
from queues.jobs.api import JobSerializer


class MyRowSerializer(serializers.Serializer[Any]):
    workload = WorkloadSerializer()
    action = ActionSerializer(allow_null=True, help_text="The one that is open or in effect, or else its latest.")
    job = JobSerializer(allow_null=True, help_text="Null unless one of its jobs waits.")
    why_it_waits = serializers.CharField()


class MyGroupSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    gpu_cards = Cards()
    rows = MyRowSerializer(many=True, help_text=f"At most {MOST_LISTED}. `workloads/?owner=me` lists all of yours.")


class MyClusterSerializer(serializers.Serializer[Any]):
    cluster = serializers.CharField()
    queue = serializers.CharField(help_text="Empty if the workspace has no default queue here.")
    held_gpus = Cards()
    gpu_cap = serializers.IntegerField(allow_null=True, help_text="Of its default queue, in effect now.")


class MyTeamSerializer(serializers.Serializer[Any]):
    workspace = serializers.CharField()
    month = MonthSerializer()
    clusters = MyClusterSerializer(many=True)


class MyWorkSerializer(serializers.Serializer[Any]):
    about_to_stop = MyGroupSerializer(source="groups.about_to_stop")
    waiting = MyGroupSerializer(source="groups.waiting")
    running = MyGroupSerializer(source="groups.running")
    stopped = MyGroupSerializer(source="groups.stopped")
    requests = RequestSerializer(many=True)
    teams = MyTeamSerializer(many=True)


class MyWorkView(PortalView):
    @extend_schema(responses=MyWorkSerializer)
    def get(self, request: Request) -> Response:
        """Your workloads by what is happening to them, your requests, and your teams' caps and budgets."""
        return Response(MyWorkSerializer(summary_for(self.actor), context={"request": request, "view": self}).data)
