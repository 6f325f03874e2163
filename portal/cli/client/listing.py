"""The options, checks and output that all lists share."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from portal.cli.client.api import Json
from portal.cli.client.output import json_option, note, show, show_json, table

workspace_option = click.option("-w", "--workspace", metavar="NAME", help="In this workspace.")
namespace_option = click.option("-n", "--namespace", metavar="NAME", help="In this namespace.")
cluster_option = click.option("--cluster", metavar="NAME", help="On this cluster.")


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    return click.option("-q", "--quiet", is_flag=True, help="Print only the UUIDs.")(json_option(command))


def query_of(filters: Mapping[str, str | None], *, quiet: bool = False, as_json: bool = False) -> dict[str, Any]:
    if quiet and as_json:
        raise click.UsageError("Give --quiet or --json, not both.")
    for name, value in filters.items():
        # An unset shell variable must not widen a list that is piped into `approve` or `stop`.
        if value is not None and not value.strip():
            raise click.BadParameter("it is empty.", param_hint=f"--{name}")
    return {name: value for name, value in filters.items() if value}


def show_list(found: list[Json], draw: Callable[[list[Json]], str], nothing: str, quiet: bool, as_json: bool) -> None:
    if as_json:
        show_json(found)
    elif not found:
        note(nothing)
    else:
        show(table([[row["uuid"]] for row in found]) if quiet else draw(found))
