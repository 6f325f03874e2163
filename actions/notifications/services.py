"""Every write to channels and to a user's choices of mail.

Only platform admins may write channels: a URL is a secret, and decides where the portal connects.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from actions.notifications import messages, outbox, transport
from actions.notifications.models import Channel, Delivery, MailChoices, Progress, Topic
from core.account_services.users import subject_of
from core.accounts.actor import Actor
from core.accounts.models import User, Workspace
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, reverting, to_revert
from core.audit.models import Entry
from core.db.encryption import encrypt
from core.db.leases import enqueue_on_commit
from core.db.versioning import locked, saving
from core.errors import Conflict

MAIL_TOPICS = [field.name for field in MailChoices._meta.fields if field.name in Topic.values]
TEST_MAIL_EVERY = timedelta(minutes=1)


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


def mail_choices(actor: Actor) -> MailChoices:
    assert actor.user
    return MailChoices.objects.filter(user=actor.user.pk).first() or MailChoices(user_id=actor.user.pk)


def why_no_mail(user: User) -> str:
    if not settings.EMAIL_HOST:
        return "This portal sends no personal mail. Ask a platform admin to set GPUPORTAL_SMTP_URL."
    if not user.email:
        source = "your identity provider's admin" if user.has_identity else "a platform admin"
        return f"You get no mail, because your account has no mail address. Ask {source} to add one."
    return ""


@saving()
def choose_mail(actor: Actor, **changes: bool) -> MailChoices:
    user, choices = _locked_user(actor), mail_choices(actor)
    before = {topic: getattr(choices, topic) for topic in MAIL_TOPICS}
    assign(choices, changes, MAIL_TOPICS)
    if (after := before | changes) != before:
        choices.save()
        summary = f"Changed which mail {user} gets."
        audit.record(actor, "mail-chosen", subject_of(user), summary, before=before, after=after)
    return choices


@saving()
def send_test_mail(actor: Actor) -> Delivery:
    user = _locked_user(actor)
    if why := why_no_mail(user):
        raise Conflict(why)
    if user.deliveries.filter(topic=Topic.TEST, created_at__gt=timezone.now() - TEST_MAIL_EVERY).exists():
        raise Conflict("You asked for a test mail less than a minute ago.")
    delivery = user.deliveries.create(**messages.mail_test().fields)
    audit.record(actor, "mail-tested", subject_of(user), f"Asked for a test mail to {user}.")
    enqueue_on_commit(outbox.SEND)
    return delivery


def _locked_user(actor: Actor) -> User:
    assert actor.user
    # A page's user is a lazy proxy, not a model.
    return locked(User(pk=actor.user.pk, username=actor.name))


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
