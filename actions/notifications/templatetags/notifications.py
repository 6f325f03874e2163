from typing import Any

from django import template

from actions.models import Action
from actions.notifications.models import Delivery
from core.accounts.actor import Actor

register = template.Library()


@register.inclusion_tag("notifications/of_action.html")
def messages_about(action: Action, actor: Actor) -> dict[str, Any]:
    return {"deliveries": Delivery.objects.visible_to(actor).filter(actions=action), "names_channels": True}
