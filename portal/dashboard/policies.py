"""One line on each kind of policy, for the overview."""

from django.template.defaultfilters import pluralize

from actions.admission.services import gaps
from core.accounts.actor import Actor
from policies.config.scopes import count_in_force
from policies.gpu.status import summary as gpu_summary
from policies.scheduling.services import summary_for
from portal.dashboard.figures import Figures
from priority.names import summary as priority_summary
from queues.models import Queue


def policy_lines(actor: Actor, figures: Figures) -> list[tuple[str, str, str]]:
    """Each is a title, the name of its page's route, and where it stands."""
    saved, enabled = summary_for(actor)
    # Workspace roles see only the policies in their own namespaces, so they cannot be told that none is enabled.
    otherwise = f"{saved} saved, none enabled" if actor.reads_everything else "Set by the platform admins"
    scheduling = f"In force: {', '.join(enabled)}" if enabled else otherwise
    queues, config = Queue.objects.visible_to(actor).count(), count_in_force(actor)
    waiting = f"{figures.jobs_waiting} job{pluralize(figures.jobs_waiting)} waiting"
    recycling = (
        f"{figures.strategies_enabled} enabled; {figures.scheduled} scheduled, {figures.recommended} recommended"
        if figures.strategies
        else "Idle GPUs are not taken back yet"
    )
    unenforced = ", ".join(gap.cluster.name for gap in gaps())
    admission = f"Not enforced in {unenforced}" if unenforced else "Enforced in every cluster"
    if figures.slipped_through:
        admission += f"; {figures.slipped_through} slipped through"
    return [
        ("Scheduling", "scheduling-policies", scheduling),
        ("Queues", "queues", f"{queues} queue{pluralize(queues)}, {waiting}"),
        ("Resource recycling", "strategies", recycling),
        ("GPU policies", "gpu-policies", gpu_summary(actor)),
        ("Priority", "priority", priority_summary()),
        ("Config policies", "config-policies", f"{config} in force" if config else "No limits are set"),
        ("Admission", "admission", admission),
    ]
