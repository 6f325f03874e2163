from typing import Any

from rest_framework import serializers

from core.actions.previews import Outcome
from core.api.serializers import texts


class PreviewRowSerializer(serializers.Serializer[Any]):
    cluster = serializers.CharField()
    namespace = serializers.CharField()
    name = serializers.CharField()
    kind = serializers.CharField()
    gpus = serializers.IntegerField()
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    reason = serializers.CharField()
    undoable = serializers.BooleanField()
    losses = texts()
    needs_approval = serializers.BooleanField(help_text="Its stop waits for a person, whatever the mode.")


class PreviewSerializer(serializers.Serializer[Any]):
    gpus_freed = serializers.IntegerField()
    workloads = PreviewRowSerializer(many=True)
    errors = texts()  # type: ignore[assignment]
