"""`gpuportal config-policies`, with the arguments that Determined's command takes."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from core.documents.yaml_writer import as_yaml
from portal.cli.client.api import Api, Json
from portal.cli.client.files import PolicyFile
from portal.cli.client.output import (
    ExitCode,
    Failure,
    Refused,
    help_command,
    is_harmless,
    json_option,
    note,
    printable,
    show,
    show_json,
    table,
)

TYPES = {"experiments": "experiments", "experiment": "experiments", "tasks": "tasks"}


@dataclass(frozen=True)
class Policy:
    workload_type: str
    workspace: str | None

    def __str__(self) -> str:
        if self.workspace:
            return f"policy for {self.workload_type} in {self.workspace}"
        return f"global policy for {self.workload_type}"

    @property
    def route(self) -> str:
        scope = f"workspaces/{self.workspace}" if self.workspace else "global"
        return f"config-policies/{scope}/{self.workload_type}/"


def workspace_name(text: str) -> str:
    # An unset shell variable must not come to mean the global policy.
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ValueError(f"{text!r} is not a workspace's name, which has letters, digits, - and _.")
    return text


def about_one_policy(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `policy`, and `printer` if a format was chosen."""

    @click.argument("workload_type", type=click.Choice(list(TYPES), case_sensitive=False), metavar="experiments|tasks")
    @click.option(
        *("-w", "--workspace", "--workspace-name", "workspace"),
        type=workspace_name,
        metavar="NAME",
        help="This workspace's policy.  [default: the global one]",
    )
    @json_option
    @click.option("--yaml", "wants_yaml", is_flag=True, help="Print YAML.")
    @wraps(command)
    def run(workload_type: str, workspace: str | None, as_json: bool, wants_yaml: bool, **options: Any) -> None:
        if as_json and wants_yaml:
            raise click.UsageError("Give --json or --yaml, not both.")
        printer = show_json if as_json else _show_yaml if wants_yaml else None
        try:
            command(Policy(TYPES[workload_type], workspace), printer, **options)
        except Failure as failure:
            if workspace and failure.code == ExitCode.NOT_FOUND:
                raise Failure(failure.code, f"There is no workspace {workspace} that you can see.") from None
            raise

    return run


Printer = Callable[[Json], None] | None


@click.group("config-policies", commands=[help_command])
def config_policies() -> None:
    """Limit what users may ask for, and force settings on their work.

    There is one policy for experiments and one for tasks, globally and in each workspace.
    """


@config_policies.command("set")
@about_one_policy
@click.argument("path", metavar="FILE")
@click.option("--dry-run", is_flag=True, help="Check it, show what would change, and save nothing.")
def set_policy(policy: Policy, printer: Printer, path: str, dry_run: bool) -> None:
    """Replace a policy with FILE, which is YAML or JSON. `-` is standard input."""
    file = PolicyFile.read(path)
    try:
        reply = Api().call(
            "PUT",
            policy.route,
            query={"dry_run": "true"} if dry_run else None,
            body=file.data,
            # The portal reads JSON under this type too, with or without tabs.
            content_type="application/yaml",
            keys=("warnings", "diff", "would_not_pass", "unchecked_clusters") if dry_run else ("warnings",),
        )
    except Refused as refused:
        raise Failure(refused.code, *(file.locate(text, field) for field, text in refused.problems)) from None
    for warning in reply["warnings"]:
        note(f"Warning: {file.locate(warning) if warning.startswith('Line ') else warning}")
    for cluster in reply.get("unchecked_clusters", ()):
        note(f"Warning: the workloads of the cluster {cluster} could not all be checked.")
    if printer:
        printer(reply)
    else:
        show("\n".join(_preview(policy, reply)) if dry_run else f"Saved the {policy}.")


@config_policies.command()
@about_one_policy
@click.option(
    "--effective", is_flag=True, help="Show the merged global and workspace policies, and each value's source."
)
def describe(policy: Policy, printer: Printer, effective: bool) -> None:
    """Print a policy. It is YAML by default, which `set` takes back."""
    api = Api()
    if effective:
        (printer or _show_sources)(api.call("GET", f"{policy.route}effective/", keys=["sources"]))
    elif printer is show_json:
        show_json(api.call("GET", policy.route))
    else:
        written = api.request("GET", policy.route, query={"format": "yaml"}).data.decode(errors="replace")
        text = written.replace("\r\n", "\n")
        if text.strip() == "{}":
            note(f"The {policy} sets nothing.")
        if all(is_harmless(char) or char in "\n\t" for char in text):
            # A last line break is part of the value when the text ends in a `|` block.
            show(text, "utf-8", end="")
        else:
            note("The policy holds characters that cannot be shown, so it is printed without its comments.")
            _show_yaml(api.call("GET", policy.route))


@config_policies.command()
@about_one_policy
def delete(policy: Policy, printer: Printer) -> None:
    """Remove a policy, without asking. The portal keeps its versions."""
    api = Api()
    removed = api.call("GET", policy.route)
    api.call("DELETE", policy.route)
    if printer:
        printer(removed)
    else:
        show(f"Deleted the {policy}." if removed else f"The {policy} already set nothing.")


def _show_yaml(value: Json) -> None:
    show(as_yaml(value), "utf-8", end="")


def _preview(policy: Policy, reply: Json) -> Iterator[str]:
    yield from map(printable, reply["diff"].splitlines() or ["No change."])
    if failing := reply["would_not_pass"]:
        rows = [
            (one["cluster"], f"{one['kind']} {one['namespace']}/{one['name']}", " ".join(one["reasons"]))
            for one in failing
        ]
        yield "\nThese keep running, but would be refused if they were created again:"
        yield table([("CLUSTER", "WORKLOAD", "WHY"), *rows])
    yield f"\nThe {policy} can be saved. This was a dry run."


def _show_sources(reply: Json) -> None:
    settings = {key: value for key, value in reply.items() if key != "sources"}
    if rows := list(_with_sources(settings, reply["sources"])):
        show(table([("SETTING", "SOURCE", "VALUE"), *rows]))
    else:
        note("No policy applies here.")


def _with_sources(value: Any, sources: Json, path: str = "") -> Iterator[tuple[str, Any, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _with_sources(inner, sources, f"{path}.{key}" if path else key)
    elif f"{path}[0]" in sources:
        # Both scopes add to this list.
        for position, entry in enumerate(value):
            place = f"{path}[{position}]"
            yield place, sources.get(place), json.dumps(entry, ensure_ascii=False)
    else:
        yield path, sources.get(path), json.dumps(value, ensure_ascii=False)
