"""The `what_if` of every preview in the API."""

from typing import Any

from rest_framework import serializers

from clusters.what_if.compare import MOST_JOBS_LISTED, MOST_PODS_LISTED
from core.api.serializers import texts

SHARE = "Its share {} the change, under what every queue asks for now."


class WhatIfQueueSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    gpus_now = serializers.FloatField()
    gpus_before = serializers.FloatField(allow_null=True, help_text="What it would hold without the change.")
    gpus_after = serializers.FloatField(allow_null=True, help_text="What it would hold with the change.")
    share_before = serializers.FloatField(allow_null=True, help_text=SHARE.format("without"))
    share_after = serializers.FloatField(allow_null=True, help_text=SHARE.format("with"))


class WhatIfJobSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField()
    name = serializers.CharField()
    queue = serializers.CharField()
    pods = serializers.IntegerField()
    gpus = serializers.FloatField()
    unchecked = serializers.CharField(help_text="A rule that is not checked, and that may keep it from starting.")
    pod_names = texts(help_text=f"Up to {MOST_PODS_LISTED} of the pods that would be evicted.")
    action = serializers.CharField(help_text="Volcano's action that would evict them: preempt or reclaim.")
    evicted_for = serializers.CharField(help_text="A job, as namespace/name. Empty if you may not see it.")
    falls_below_minimum = serializers.BooleanField(help_text="Whether the evictions leave too few pods for its gang.")


class WhatIfJobsSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    pods = serializers.IntegerField()
    gpus = serializers.FloatField()
    listed = WhatIfJobSerializer(many=True, help_text=f"The {MOST_JOBS_LISTED} largest of those that you may see.")


class WhatIfSerializer(serializers.Serializer[Any]):
    """What Volcano would do because of a change. GPUs are devices, as a queue's cap counts them."""

    not_predicted = serializers.CharField(help_text="Why there is no prediction. Empty if there is one.")
    notes = texts(help_text="What the prediction leaves out.")
    read_at = serializers.DateTimeField(allow_null=True)
    gpus = serializers.FloatField(allow_null=True, help_text="In the whole cluster. Null for workspace roles.")
    queues = WhatIfQueueSerializer(many=True, help_text="Empty for workspace roles.")
    starts = WhatIfJobsSerializer()
    no_longer_start = WhatIfJobsSerializer()
    evictions = WhatIfJobsSerializer()
