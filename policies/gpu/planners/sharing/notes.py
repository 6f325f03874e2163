"""What one policy leaves alone, kept to what a person can read."""

from collections import Counter
from dataclasses import dataclass, field
from uuid import UUID

from actions.proposals.nodes import Note
from clusters.nodes.fleet import Host
from clusters.workloads.snapshot import Workload

# The limit applies to nodes and to workloads separately, so that neither hides the other.
MOST_NOTES = 20


@dataclass
class Notes:
    policy_uuid: UUID
    _kept: list[Note] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def of_host(self, host: Host, text: str) -> None:
        if self._is_within_limit("nodes"):
            self._kept.append(Note(self.policy_uuid, str(host.ref), text))

    def of_workload(self, workload: Workload, text: str) -> None:
        if self._is_within_limit("workloads"):
            self._kept.append(Note(self.policy_uuid, str(workload.ref), text, workload.ref.namespace))

    def all(self) -> list[Note]:
        over = [(what, count - MOST_NOTES) for what, count in sorted(self._counts.items()) if count > MOST_NOTES]
        rest = (Note(self.policy_uuid, f"Other {what}", f"Also skipped: {count} more.") for what, count in over)
        return [*self._kept, *rest]

    def _is_within_limit(self, what: str) -> bool:
        self._counts[what] += 1
        return self._counts[what] <= MOST_NOTES
