from typing import Any

from django import template

from actions.admission.services import gaps

register = template.Library()


@register.inclusion_tag("admission/notice.html", takes_context=True)
def not_enforced(context: template.Context, consequence: str) -> dict[str, Any]:
    """Show in which clusters a page's policy is not enforced, with a link to turn admission on."""
    actor = context["actor"]
    return {"gaps": gaps(actor), "consequence": consequence, "actor": actor, "request": context["request"]}
