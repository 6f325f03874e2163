"""`gpuportal export`, `gpuportal diff` and `gpuportal apply`."""

import json
from collections.abc import Callable
from typing import Any

import click

from portal.cli.client.api import Api, Json
from portal.cli.client.files import gather
from portal.cli.client.output import ExitCode, Failure, json_option, note, printable, show, show_json, table

# Each queue is a write of its own to a cluster.
TIMEOUT_SECONDS = 300
DIFFERS = 1


def taking_files(command: Callable[..., None]) -> Callable[..., None]:
    about_files = "A file, a folder, or - for standard input. May be repeated."
    files = click.option("-f", "--file", "paths", multiple=True, required=True, metavar="PATH", help=about_files)
    prune = click.option("--prune", is_flag=True, help="Delete the other objects of the kinds that the files hold.")
    cluster = click.option("--cluster", metavar="NAME", help="For queues and scheduling policies that name none.")
    return files(prune(cluster(json_option(command))))


@click.command()
def export() -> None:
    """Print workspaces, queues and every policy as YAML, without credentials."""
    reply = Api().call("GET", "export/", keys=("yaml", "warnings"))
    _warn(reply)
    show(_lines(reply["yaml"]), "utf-8", end="")


@click.command()
@taking_files
@click.pass_context
def diff(context: click.Context, as_json: bool, **options: Any) -> None:
    """Show what `apply` would change.

    Exits with 0 if that is nothing, with 1 if there is a difference, and with 2 or more on an error.
    """
    try:
        reply = _send(dry_run=True, **options)
    except Failure as failure:
        raise Failure(max(failure.code, ExitCode.USAGE), *failure.lines) from None
    if as_json:
        show_json(reply)
    elif reply["changes"]:
        show(_lines("\n".join(change["diff"] for change in reply["changes"])))
    context.exit(DIFFERS if reply["changes"] else 0)


@click.command()
@taking_files
@click.option("--dry-run", is_flag=True, help="Check everything and list the changes, but make none.")
@click.option("--confirm", is_flag=True, help="Enable a scheduling policy even where the portal would ask first.")
def apply(as_json: bool, **options: Any) -> None:
    """Make the portal match the files. If one document is refused, nothing changes."""
    reply = _send(**options)
    changes = reply["changes"]
    if as_json:
        show_json(reply)
    else:
        if changes:
            show(table([(change["state"], change["action"], change["object"]) for change in changes]))
        done = sum(change["state"] == "done" for change in changes)
        summary = f"{len(changes)} to change" if options["dry_run"] else f"{done} changed"
        show(f"{summary}, {reply['unchanged']} unchanged.")
    if reply["error"]:
        raise Failure(ExitCode.PARTLY_DONE, reply["error"], "What is marked done stays. Apply again to do the rest.")


def _send(paths: tuple[str, ...], **options: Any) -> Json:
    body = json.dumps({"files": gather(paths), **options}, ensure_ascii=False).encode(errors="replace")
    api = Api(usual_timeout_seconds=TIMEOUT_SECONDS)
    reply = api.call("POST", "apply/", body=body, keys=("changes", "unchanged", "warnings", "error"))
    _warn(reply)
    return reply


def _warn(reply: Json) -> None:
    for warning in reply["warnings"]:
        note(f"Warning: {warning}")


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
