"""Finds a workload or a job by what a person types, and offers such names to the shell."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import click

from portal.cli.client.api import Api, Json
from portal.cli.client.output import ExitCode, Failure

KEYS = ("uuid", "cluster", "namespace", "name", "kind", "status")
COMPLETION_TIMEOUT_SECONDS = 2
MOST_COMPLETIONS = 200
# A shell inserts a completion without quoting it.
SAFE_WORD = re.compile(r"[a-z0-9][a-z0-9./-]*")


@dataclass(frozen=True)
class Named:
    """NAME, NAMESPACE/NAME or a UUID."""

    text: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([^\s/]+/)?[^\s/]+", self.text):
            raise ValueError(f"{self.text!r} is not NAME, NAMESPACE/NAME or a UUID.")

    def matches(self, api: Api, route: str, cluster: str | None) -> list[Json]:
        """Only whole names match, so that a typing error cannot select other work."""
        if uuid := self._uuid():
            try:
                found = [api.call("GET", f"{route}/{uuid}/", keys=KEYS)]
            except Failure as failure:
                if failure.code != ExitCode.NOT_FOUND:
                    raise
                found = []
            return [row for row in found if cluster in (None, row["cluster"])]
        namespace, _, name = self.text.rpartition("/")
        query = {"name": name, "namespace": namespace, "cluster": cluster}
        wanted = {key: value for key, value in query.items() if value}
        return [row for row in api.every(f"{route}/", wanted, KEYS) if wanted.items() <= row.items()]

    def only(self, found: list[Json], noun: str) -> Json:
        if not found:
            raise Failure(ExitCode.NOT_FOUND, f"You can see no {noun} {self.text}. A new one appears within a minute.")
        if len(found) > 1:
            some = (f"{row['uuid']} is {row['kind']} {full_name(row)} on {row['cluster']}." for row in found[:10])
            raise Failure(ExitCode.USAGE, f"{len(found)} {noun}s are named {self.text}. Give one's UUID.", *some)
        return found[0]

    def workload(self, api: Api, cluster: str | None) -> Json:
        return self.only(self.matches(api, "workloads", cluster), "workload")

    def _uuid(self) -> UUID | None:
        with suppress(ValueError):
            # Without its hyphens, it could be a name.
            return UUID(self.text) if self.text.count("-") == 4 else None
        return None


def full_name(row: Json) -> str:
    return f"{row['namespace']}/{row['name']}"


def completing(route: str, *statuses: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Complete the names of the rows that have one of these statuses. If the portal does not answer, offer none."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        with suppress(Failure):
            api = Api(usual_timeout_seconds=COMPLETION_TIMEOUT_SECONDS)
            query = {"search": typed.replace("/", " "), "page_size": MOST_COMPLETIONS}
            pages = (api.call("GET", f"{route}/", query=query | {"status": one}, keys=["results"]) for one in statuses)
            rows = [api.checked(row, KEYS) for page in pages for row in page["results"]]
            words = {*map(full_name, rows), *(row["name"] for row in rows if typed)}
            return sorted(word for word in words if word.startswith(typed) and SAFE_WORD.fullmatch(word))
        return []

    return complete
