"""Who can be sent a message: by personal mail, or through a workspace's channels."""

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet

from clusters.workloads.models import Workload
from core.accounts.models import Membership, Namespace, PlatformRole, User

# These roles can act on work in any workspace. A viewer could not snooze the stop that a notice is about.
EVERYWHERE = (PlatformRole.ADMIN, PlatformRole.APPROVER)


def subscribers(topic: str) -> QuerySet[User]:
    """Return the users who have an address and have not turned the topic off."""
    if not settings.EMAIL_HOST:
        return User.objects.none()
    users = User.objects.filter(is_active=True).exclude(email="")
    return users if topic == "test" else users.exclude(**{f"mail_choices__{topic}": False})


def subscribers_in(workspace_id: int | None, topic: str) -> QuerySet[User]:
    members = Membership.objects.filter(workspace=workspace_id).values("user")
    return subscribers(topic).filter(Q(role__in=EVERYWHERE) | Q(pk__in=members))


def owner_subscribes(topic: str, **membership: OuterRef) -> Q:
    """Match the rows whose `owner_user` gets this topic about them. `membership` picks the row's workspace."""
    is_member = Exists(Membership.objects.filter(user=OuterRef("owner_user"), **membership))
    return Q(owner_user__in=subscribers(topic)) & (Q(owner_user__role__in=EVERYWHERE) | Q(is_member))


def with_subscriber(workloads: QuerySet[Workload], topic: str) -> QuerySet[Workload]:
    return workloads.filter(owner_subscribes(topic, workspace__namespaces__name=OuterRef("namespace")))


def notice_goes_by_message() -> Q:
    """Match the actions whose notice must be accepted by a channel or the mail server. For others, an Event will do."""
    with_channels = Namespace.objects.filter(workspace__channels__enabled=True).values("name")
    mailed = with_subscriber(Workload.objects.filter(pk=OuterRef("workload")), "notice")
    return Q(namespace__in=with_channels) | Q(Exists(mailed))
