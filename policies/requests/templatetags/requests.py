from typing import Any

from django import template
from django.utils import timezone

from policies.requests.models import Request, RequestState
from policies.requests.tables import decision_links

MOST_SHOWN = 10

register = template.Library()


@register.inclusion_tag("requests/waiting.html", takes_context=True)
def waiting_requests(context: template.Context) -> dict[str, Any]:
    """The oldest requests that wait for approval, for the Approvals page."""
    actor = context["actor"]
    waiting = Request.objects.visible_to(actor).filter(state=RequestState.PENDING, ends_at__gt=timezone.now())
    shown = [(one, decision_links(actor, one)) for one in waiting.order_by("pk")[:MOST_SHOWN]]
    return {"request": context["request"], "waiting": shown, "count": waiting.count() if shown else 0}
