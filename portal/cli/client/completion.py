"""`gpuportal completion`."""

import click
from click.shell_completion import get_completion_class

from portal.cli.client.output import show


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and names.

    \b
    bash, in ~/.bashrc:  eval "$(gpuportal completion bash)"
    zsh, in ~/.zshrc:    eval "$(gpuportal completion zsh)"
    fish, once:          gpuportal completion fish > ~/.config/fish/completions/gpuportal.fish
    """
    script = get_completion_class(shell)
    assert script
    show(script(context.find_root().command, {}, "gpuportal", "_GPUPORTAL_COMPLETE").source())
