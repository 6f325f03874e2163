"""What Volcano would do under another configuration. Nothing is written."""

from clusters.connections.connect import kube_for
from clusters.volcano.scheduler_config import read_config
from clusters.what_if import services as what_ifs
from clusters.what_if.compare import WhatIf
from core.accounts.actor import Actor, require
from core.errors import Unreachable
from policies.scheduling import checks, schedulers
from policies.scheduling.models import SchedulingPolicy, Target
from policies.scheduling.services import find_version


def preview_policy(
    actor: Actor,
    policy: SchedulingPolicy,
    *,
    config: str | None = None,
    volcano_version: str = "",
    version: int | str | None = None,
    since: float | None = None,
) -> WhatIf:
    """What would happen if the policy were applied: as it is, with this `config`, or as it was at `version`."""
    require(actor.reads_everything, "Only platform roles may see what a scheduling policy would do.")
    saved = policy if version is None else find_version(actor, policy, version)
    text, _ = checks.checked(saved.config if config is None else config, volcano_version or saved.volcano_version)
    if target := Target.objects.filter(policy=policy).first():
        return what_if_written(actor, policy, (target.namespace, target.config_map, target.key), text, since=since)
    try:
        scheduler = schedulers.choose(kube_for(policy.cluster), policy.namespace).scheduler
    except Unreachable as error:
        return what_ifs.unreadable(actor, str(error))
    return what_if_written(actor, policy, schedulers.place_of(scheduler), text, since=since)


def what_if_written(
    actor: Actor, policy: SchedulingPolicy, place: schedulers.Place, text: str, *, since: float | None = None
) -> WhatIf:
    def ask(reading: what_ifs.Reading) -> WhatIf:
        live = next((one for one in reading.configs if schedulers.place_of(one.scheduler) == place), None)
        if live is None:
            return WhatIf(not_predicted=what_ifs.NO_SCHEDULER)
        changed = read_config(live.scheduler, text)
        if changed.problem:
            return WhatIf(not_predicted=changed.problem)
        return what_ifs.with_config(actor, reading, live, changed)

    return what_ifs.what_if(actor, policy.cluster, ask, since=since)
