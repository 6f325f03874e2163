"""Asks and decides through the API, and lets time pass."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from policies.requests import services
from policies.requests.models import Request
from queues.models import QueueSource
from queues.overrides import apply_overrides
from tests.support.writes import expire_writes

API = "/api/v1/requests/"


def hours(number):
    return (timezone.now() + timedelta(hours=number)).isoformat()


class Desk:
    def __init__(self, people, api_as):
        self.member, self.admin = api_as(people.member), api_as(people.admin)

    def post(self, kind, by=None, **fields):
        usual = {"kind": kind, "workspace": "research", "reason": "A deadline.", "ends_at": hours(2)}
        return (by or self.member).post(API, usual | fields)

    def ask(self, kind, **fields):
        reply = self.post(kind, **fields)
        assert reply.status_code == 201, reply.json()
        return f"{API}{reply.json()['uuid']}/"

    def grant(self, kind, **fields):
        url = self.ask(kind, **fields)
        reply = self.admin.post(f"{url}approve/")
        assert reply.status_code == 200, reply.json()
        return url

    def state(self, url):
        return self.member.get(url).json()["state"]


def pass_hours(number):
    """No worker runs meanwhile. Leases and pending writes expire."""
    times = ("starts_at", "ends_at", "granted_from", "granted_until")
    Request.objects.update(**{name: F(name) - timedelta(hours=number) for name in times})
    QueueSource.objects.update(writing_until=None, overrides_retry_at=None)
    expire_writes()


def run_worker():
    services.advance()
    apply_overrides()
