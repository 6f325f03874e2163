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


def with_subscriber(workloads: QuerySet[Workload], topic: str) -> QuerySet[Workload]:
    """Keep the workloads whose owner gets mail of this topic about them."""
    roles = Membership.objects.filter(user=OuterRef("owner_user"), workspace__namespaces__name=OuterRef("namespace"))
    return workloads.filter(Q(owner_user__role__in=EVERYWHERE) | Exists(roles), owner_user__in=subscribers(topic))


def notice_goes_by_message() -> Q:
    """Match the actions whose notice must be accepted by a channel or the mail server. For others, an Event will do."""
    with_channels = Namespace.objects.filter(workspace__channels__enabled=True).values("name")
    mailed = with_subscriber(Workload.objects.filter(pk=OuterRef("workload")), "notice")
    return Q(namespace__in=with_channels) | Exists(mailed) if settings.EMAIL_HOST else Q(namespace__in=with_channels)
