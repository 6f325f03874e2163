"""Collects the notes in each policy's status, which say what it skipped and why."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from actions.proposals.nodes import Note
from clusters.nodes.fleet import Grant, Group

MOST_NOTES = 20


@dataclass(frozen=True, slots=True)
class Refusal:
    text: str
    # If a limit caused the refusal, the policy that sets the limit.
    limit_of: Grant | None = None


class Notes:
    def __init__(self) -> None:
        self._by_policy: dict[UUID, dict[Note, None]] = defaultdict(dict)

    def add(self, grant: Grant, subject: object, text: str, namespace: str = "", *, is_limit: bool = False) -> None:
        name = f"Node group {subject.name}" if isinstance(subject, Group) else str(subject)
        self._by_policy[grant.uuid][Note(grant.uuid, name, text, namespace, is_limit)] = None

    def refused(self, grant: Grant, subject: object, refusal: Refusal) -> None:
        """Add a note to the policy that would have acted, and to the policy whose limit blocked it."""
        owner = refusal.limit_of
        if owner:
            self.add(owner, subject, refusal.text, is_limit=True)
        if owner is None:
            self.add(grant, subject, refusal.text)
        elif owner.uuid != grant.uuid:
            self.add(grant, subject, f"{refusal.text} The limit is that of the policy {owner.name}.", is_limit=True)

    def capped(self) -> list[Note]:
        """Limits come first, so that the cap never hides them."""
        kept = []
        for uuid, notes in self._by_policy.items():
            kept += sorted(notes, key=lambda note: not note.is_limit)[:MOST_NOTES]
            if len(notes) > MOST_NOTES:
                kept.append(Note(uuid, "More notes", f"{len(notes) - MOST_NOTES:,} more are not shown."))
        return kept
