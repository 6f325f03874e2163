from typing import Any

from django import template

from actions.admission.services import gaps

register = template.Library()


@register.inclusion_tag("admission/notice.html", takes_context=True)
def not_enforced(context: template.Context, consequence: str) -> dict[str, Any]:
    """For every page whose policy needs the webhook: says where it doesn't hold, and offers to turn it on."""
    return {"gaps": gaps(), "consequence": consequence, "actor": context["actor"], "request": context["request"]}
