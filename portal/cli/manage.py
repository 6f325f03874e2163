"""`gpuportal setup` and `gpuportal manage`."""

import os
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from portal.cli import options
from portal.cli.data_folder import load_django, locked_folder


@click.command()
@options.data
@options.kubeconfig
@click.option("--service-account", metavar="NAME", help="Connect the cluster that this runs in, under this name.")
@options.prometheus
def setup(data: Path | None, kubeconfig: Path | None, service_account: str | None, prometheus: str) -> None:
    """Migrate and create the first user, without serving.

    For installations that run each process themselves. On PostgreSQL, any number of these may run at once.
    """
    if kubeconfig and service_account:
        raise click.UsageError("Give --kubeconfig or --service-account, not both.")
    if not service_account:
        options.check_cluster(kubeconfig, prometheus)
    data_dir = (data or options.DEFAULT_DATA_DIR).resolve()
    with ExitStack() as held:
        if not os.environ.get("GPUPORTAL_DATABASE_URL"):
            held.enter_context(locked_folder(data_dir))
        load_django(data_dir)
        from portal.cli import startup

        held.enter_context(startup.one_at_a_time())
        startup.prepare_storage()
        startup.refuse_mixing_with_sandbox(data_dir, for_sandbox=False)
        if kubeconfig:
            startup.connect(kubeconfig, prometheus)
        elif service_account:
            startup.connect_own_cluster(service_account, prometheus)
        click.echo(sign_in_help(startup.ensure_admin(), data_dir))


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@options.data
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(data: Path | None, arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as `changepassword admin`."""
    data_dir = (data or options.DEFAULT_DATA_DIR).resolve()
    if not os.environ.get("GPUPORTAL_DATABASE_URL") and not (data_dir / "portal.sqlite3").exists():
        raise click.ClickException(f"There is no database in {data_dir}. Name the portal's folder with --data.")
    load_django(data_dir)
    from django.core.management import execute_from_command_line

    execute_from_command_line(["gpuportal manage", *arguments])


def sign_in_help(password: str | None, data_dir: Path) -> str:
    """`password` is what `startup.ensure_admin` returned."""
    if password is None:
        program = shutil.which("gpuportal", path=Path(sys.executable).parent) or "gpuportal"
        command = shlex.join([program, "manage", "--data", str(data_dir), "changepassword", "admin"])
        return f"  Sign in as before. To reset a lost password:\n    {command}"
    if not password:
        return "  User:     admin, with the password in GPUPORTAL_ADMIN_PASSWORD"
    return f"  User:     admin\n  Password: {password}\n  The password is shown only this once."
