"""Lets the time pass in which a pending write to a cluster could still arrive."""

from django.db.models import F

from clusters.writes.models import ARRIVES_WITHIN, PendingWrite


def expire_writes():
    PendingWrite.objects.update(created_at=F("created_at") - ARRIVES_WITHIN)
