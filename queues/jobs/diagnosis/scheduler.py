"""Whether a scheduler is there to place the job."""

from collections.abc import Sequence

from clusters.volcano.schedulers import LiveConfig, config_in_effect
from queues.jobs.diagnosis.causes import Cause, Code


def scheduler_causes(name: str, configs: Sequence[LiveConfig]) -> list[Cause]:
    answering = [config for config in configs if name in config.scheduler.names]
    if not configs:
        summary = "No Volcano scheduler was found in the cluster."
        return [Cause(Code.SCHEDULER_MISSING, summary, "Ask a platform admin to check Volcano's installation.")]
    if not answering:
        summary = f"It asks for the scheduler {name}, and no Volcano scheduler answers to that name."
        remedy = "Submit it again with the right schedulerName, which is usually volcano."
        return [Cause(Code.SCHEDULER_MISSING, summary, remedy)]

    causes = []
    config = config_in_effect(answering, name)
    if not any(one.scheduler.ready for one in ([config] if config else answering)):
        summary = f"The scheduler {name} has no ready pod, so none of its jobs can start."
        causes.append(Cause(Code.SCHEDULER_DOWN, summary, "Ask a platform admin to look at the scheduler's pods."))
    remedy = "Ask a platform admin to correct the scheduling policy."
    if config and config.text is not None and config.problem:
        summary = "Volcano rejects the scheduler's configuration, and runs an earlier one or its built-in default."
        causes.append(Cause(Code.CONFIG_REJECTED, summary, remedy))
    elif config and not config.problem and "allocate" not in config.actions:
        summary = "The scheduler's configuration has no allocate action, so it places no pod that requests resources."
        causes.append(Cause(Code.NO_ALLOCATE, summary, remedy))
    return causes
