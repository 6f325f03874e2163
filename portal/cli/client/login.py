"""`gpuportal login` and `gpuportal logout`."""

import os
import sys

import click

from portal.cli.client import credentials
from portal.cli.client.api import Api, is_loopback
from portal.cli.client.credentials import TOKEN_VARIABLE, URL_VARIABLE, Credentials
from portal.cli.client.output import note, printable, show


# Click's own error would quote a token that was given as a further argument.
@click.command(context_settings={"allow_extra_args": True})
@click.argument("url", required=False)
@click.pass_context
def login(context: click.Context, url: str | None) -> None:
    """Check a token with the portal at URL, and remember both.

    Make a token under Settings in the portal. It is taken from GPUPORTAL_TOKEN if that is set, and otherwise asked
    for or read from standard input. URL defaults to GPUPORTAL_URL, then to the last one.
    """
    if context.args:
        raise click.UsageError("Give only the URL. The token is asked for, or read from standard input.")
    named = credentials.url_from_environment()
    url = credentials.checked_url(url, "URL") if url else named or _last_url()
    if url.startswith("http:") and not is_loopback(url):
        note(f"Warning: {url} is plain HTTP, so the token can be read on its way.")
    # The variable's token belongs to the variable's portal.
    given = credentials.token_from_environment() if named in (None, url) else None
    signed_in = Credentials(url, given or _read_token(url))
    username = Api(signed_in).username
    credentials.store(signed_in)
    if given:
        note(f"Took the token from {TOKEN_VARIABLE}.")
    if named not in (None, url):
        note(f"Warning: {URL_VARIABLE} names {named}. Unset it to use this portal.")
    show(printable(f"Signed in to {url} as {username}. The token is kept in {credentials.path()}."))


@click.command()
def logout() -> None:
    """Forget the remembered token. It stays valid until you revoke it under Settings."""
    had_one = credentials.forget()
    if os.environ.get(TOKEN_VARIABLE):
        note(f"Warning: {TOKEN_VARIABLE} is still set.")
    show("Signed out. The token stays valid until you revoke it under Settings." if had_one else "No token was stored.")


def _last_url() -> str:
    if kept := credentials.stored():
        return kept.url
    raise click.UsageError("Give the portal's address, such as https://gpu.example.com.")


def _read_token(url: str) -> str:
    if sys.stdin is None:
        raise click.UsageError(f"Standard input is closed. Set {TOKEN_VARIABLE}.")
    if sys.stdin.isatty():
        return credentials.checked_token(click.prompt(f"Token for {url}", hide_input=True, err=True), "The answer")
    line = sys.stdin.buffer.readline(2 * credentials.MAX_TOKEN_LENGTH)
    return credentials.checked_token(line.decode(errors="replace"), "Standard input")
