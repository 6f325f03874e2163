"""Finds actions by the start of their UUID, decides them, and waits for the outcome."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from portal.cli.client.api import Api, Json
from portal.cli.client.output import ExitCode, Failure

OPEN_STATES = ("recommended", "pending", "scheduled", "blocked", "running")
CLOSED_STATES = ("done", "failed", "rejected", "reverted", "withdrawn")
# An approved stop may have been carried out and reverted between two polls.
GOALS = {"approve": ("done", "reverted"), "revert": ("reverted",)}
GOALS |= {"stop": GOALS["approve"], "resume": GOALS["revert"]}
KEYS = ("uuid", "state", "detail", "target", "policy", "cluster", "gpus", "idle_since", "runs_at", "snoozed_until")
SHORT_ID_LENGTH = 8
POLL_SECONDS = 1


def checked_id(text: str) -> str:
    """Return a UUID, or its prefix, without hyphens."""
    digits = text.strip().lower().replace("-", "")
    if not re.fullmatch(r"[0-9a-f]{4,32}", digits):
        raise ValueError(f"{text!r} is not an action's UUID, or at least its first 4 characters.")
    return digits


def resolve(api: Api, ids: Sequence[str]) -> list[str]:
    """Return the full UUIDs, each once. Closed actions match too, so an old prefix never selects another action."""
    return list(dict.fromkeys(str(UUID(digits)) if len(digits) == 32 else _only(api, digits) for digits in ids))


def fetch(api: Api, uuid: str) -> Json:
    return api.call("GET", f"actions/{uuid}/", keys=KEYS)


def target_of(action: Json) -> str:
    target = action["target"]
    return f"{target['kind']} {'/'.join(filter(None, (target['namespace'], target['name'])))}"


@dataclass
class Batch:
    """One decision on several actions or workloads. Each stands alone: a refusal of one does not hold up the others."""

    api: Api
    verb: str
    decided: dict[str, Json] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def send(self, targets: Mapping[str, str], fields: Json) -> None:
        body = json.dumps(fields).encode()
        for position, (route, name) in enumerate(targets.items(), 1):
            try:
                action = self.api.call("POST", f"{route}{self.verb}/", body=body, keys=KEYS)
                self.decided[action["uuid"]] = action
            except Failure as failure:
                self.failures.append(Failure(failure.code, f"{name}: {failure.message}"))
                if failure.code == ExitCode.UNREACHABLE:
                    skipped = list(targets.values())[position:]
                    self.failures += [Failure(failure.code, f"{name}: Not sent.") for name in skipped]
                    return

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        lost: dict[str, Failure] = {}
        while (unfinished := self._unfinished()) and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(POLL_SECONDS, left))
            for uuid in unfinished:
                try:
                    self.decided[uuid] = fetch(self.api, uuid)
                    lost.pop(uuid, None)
                except Failure as failure:
                    # The portal may be restarting, so keep looking until the time is up.
                    lost[uuid] = failure
                    break
        for uuid, action in self.decided.items():
            state, detail = action["state"], action["detail"]
            if uuid in lost:
                self._fail(
                    uuid, lost[uuid].code, f"The decision was saved, but its result is unknown. {lost[uuid].message}"
                )
            elif state in OPEN_STATES:
                self._fail(
                    uuid, ExitCode.STILL_WAITING, f"Still {state} after {seconds:g} s. The action continues. {detail}"
                )
            elif state not in GOALS[self.verb]:
                self._fail(uuid, ExitCode.OTHER_OUTCOME, f"It is {state}, not {GOALS[self.verb][0]}. {detail}")

    def raise_failures(self) -> None:
        if self.failures:
            raise Failure(self.failures[0].code, *(failure.message for failure in self.failures))

    def _unfinished(self) -> list[str]:
        return [uuid for uuid, action in self.decided.items() if action["state"] in OPEN_STATES]

    def _fail(self, uuid: str, code: ExitCode, message: str) -> None:
        self.failures.append(Failure(code, f"{uuid[:SHORT_ID_LENGTH]}: {message}".strip()))


def _only(api: Api, digits: str) -> str:
    listed = api.every("actions/", {"uuid_prefix": digits}, KEYS)
    # Checked here too, so that a filter which is not honoured can never pick another action.
    matches = [action for action in listed if action["uuid"].replace("-", "").startswith(digits)]
    if not matches:
        raise Failure(ExitCode.NOT_FOUND, f"No action that you can see starts with {digits}.")
    if len(matches) > 1:
        some = ", ".join(f"{action['uuid']} ({target_of(action)})" for action in matches[:5])
        raise Failure(ExitCode.USAGE, f"{len(matches)} actions start with {digits}. Give more of the UUID: {some}.")
    return matches[0]["uuid"]
