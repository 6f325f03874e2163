"""Results, which go to standard output."""

import json
import sys
from typing import Any

import click

from portal.cli.client.errors import ExitCode, Failure
from portal.cli.client.streams import write

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def show(text: str, encoding: str | None = None, end: str = "\n") -> None:
    """`text` must already be printable."""
    try:
        write(sys.stdout, text + end, encoding)
    except BrokenPipeError:
        raise click.exceptions.Exit(ExitCode.PIPE_CLOSED) from None
    except OSError as error:
        raise Failure(ExitCode.CANNOT_WRITE, f"The output cannot be written: {error.strerror}.") from None


def show_json(value: Any) -> None:
    show(json.dumps(value, indent=2))


@click.command("help")
@click.argument("names", nargs=-1, metavar="[COMMAND]...")
@click.pass_context
def help_command(context: click.Context, names: tuple[str, ...]) -> None:
    """Show the help of a command."""
    about = context.parent or context
    for name in names:
        command = about.command.get_command(about, name) if isinstance(about.command, click.Group) else None
        if command is None:
            raise click.UsageError(f"No such command {name!r}.", about)
        about = click.Context(command, about, name)
    show(about.get_help())
