"""Every write to channels. Only platform admins may write: a URL is a secret, and decides where the portal connects."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from actions.notifications import messages, outbox, transport
from actions.notifications.models import Channel, Delivery, Progress, Topic
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, reverting, to_revert
from core.audit.models import Entry
from core.db.encryption import encrypt
from core.db.leases import enqueue_on_commit
from core.db.versioning import locked, saving
from core.errors import Conflict


def channels_for(actor: Actor) -> QuerySet[Channel]:
    actor.require_admin()
    queued = Count("deliveries", filter=Q(deliveries__state=Progress.QUEUED))
    return Channel.objects.select_related("workspace").annotate(queued=queued).order_by("name")


@sensitive_variables("url")
def create_channel(
    actor: Actor, *, name: str, url: str = "", workspace: Workspace | None = None, enabled: bool = True
) -> Channel:
    actor.require_admin()
    channel, problems = Channel(name=name, workspace=workspace, enabled=enabled), Problems()
    secret = _stored_url(url, problems)
    with saving():
        problems.check_model(channel, exclude=["encrypted_url", "service"])
        problems.raise_any()
        vars(channel).update(secret)
        channel.save()
        audit.record(actor, "created", _subject(channel), f"Created the channel {channel}.", after=_state(channel))
    return channel


@sensitive_variables("url")
def update_channel(
    actor: Actor, channel: Channel, *, version: int | None = None, url: str = "", **changes: Any
) -> Channel:
    """Without a `url`, the stored one is kept."""
    actor.require_admin()
    problems = Problems()
    secret = _stored_url(url, problems) if url else {}
    with saving():
        channel = locked(channel, version)
        before = _state(channel)
        if changes.pop("workspace", channel.workspace) != channel.workspace:
            # Its past messages would be shown to another workspace.
            problems.add("workspace", "A channel keeps its audience. Create another one instead.")
        assign(channel, changes, ["name", "enabled"])
        problems.check_model(channel)
        problems.raise_any()
        vars(channel).update(secret)
        queued = channel.deliveries.queued()
        if before["enabled"] and not channel.enabled:
            queued.update(state=Progress.DROPPED, next_attempt_at=None, error="Its channel was turned off.")
        elif url:
            queued.update(next_attempt_at=timezone.now())
        secrets = ["URL"] if url else []
        commit_edit(actor, channel, _subject(channel), before, _state(channel), secrets=secrets, reversible=not url)
    return channel


@saving()
@reverting()
def revert_channel(actor: Actor, entry: Entry) -> None:
    channel, before = to_revert(entry, Channel, _state)
    assert channel
    update_channel(actor, channel, name=before["name"], enabled=before["enabled"])


@saving()
def delete_channel(actor: Actor, channel: Channel) -> None:
    actor.require_admin()
    channel = locked(channel)
    audit.record(actor, "deleted", _subject(channel), f"Deleted the channel {channel}.", before=_state(channel))
    channel.delete()


@saving()
def send_test(actor: Actor, channel: Channel) -> Delivery:
    """Queue a test message. A worker sends it, so that the test uses the same network as real messages."""
    actor.require_admin()
    channel = locked(channel)
    if channel.deliveries.queued().filter(topic=Topic.TEST).exists():
        raise Conflict(f"A test of {channel} is still waiting for a worker.")
    [delivery] = outbox.write([channel], messages.channel_test(channel))
    audit.record(actor, "tested", _subject(channel), f"Asked for a test message to the channel {channel}.")
    enqueue_on_commit(outbox.SEND)
    return delivery


def _stored_url(url: str, problems: Problems) -> State:
    """Call this outside a transaction: the first check imports apprise, which takes a second."""
    if not url:
        problems.add("url", "This field is required.")
    elif service := problems.check("url", transport.service_of, url):
        fresh = {"error": "", "failures_in_a_row": 0, "last_sent_at": None}
        return {"service": service, "encrypted_url": encrypt(url), **fresh}
    return {}


def _state(channel: Channel) -> State:
    workspace = channel.workspace.name if channel.workspace else None
    return {"name": channel.name, "workspace": workspace, "enabled": channel.enabled, "service": channel.service}


def _subject(channel: Channel) -> audit.Subject:
    return audit.Subject("channel", channel.uuid, channel.name)
