"""The admission step that gives a new workload's pods their default priority."""

from dataclasses import dataclass, replace

from actions.admission.steps import PriorityClass, Ruling, Step
from actions.admission.subject import Subject
from clusters.connections.models import Cluster
from priority.models import Level, PriorityPolicy


@dataclass(frozen=True)
class DefaultPriority(Step):
    policy: PriorityPolicy

    def priority_classes(self) -> list[PriorityClass]:
        if self.policy.is_on:
            return [self.policy.priority_class(level) for level in Level]
        # Workloads still refer to the lower class after the switches are off.
        was_saved = self.policy.version > 1
        return [replace(self.policy.priority_class(Level.LOW), is_needed=False)] if was_saved else []

    def judge(self, subject: Subject, ruling: Ruling) -> None:
        policy = self.policy
        level = policy.default_for(subject.type, gpu=subject.has_gpu_pods)
        if not (level and subject.type and subject.can_be_shaped and subject.fallback_priority):
            return
        given = ruling.default_priority = policy.priority_class(level).priority
        since = policy.gpu_priority_since if subject.has_gpu_pods else policy.cpu_priority_since
        ruling.shaping_since = min(since, ruling.shaping_since or since)
        ruling.warnings.append(
            f"priority {policy.label(level)} ({given.class_name}, {given.value}) is the default "
            f"for {subject.type.label.lower()}s"
        )


def default_priority(cluster: Cluster | None) -> DefaultPriority:
    return DefaultPriority(PriorityPolicy.current())
