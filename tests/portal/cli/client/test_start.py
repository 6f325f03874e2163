import re

import pytest

from portal.cli import COMMANDS

SERVER_ONLY = ("django", "celery", "kombu", "kubernetes", "httpx", "portal.sandbox", "portal.settings")


@pytest.mark.parametrize(
    "arguments",
    ["--help", "help", "help cp set", "logout", "jobs", "config-policies describe tasks", "export"],
)
def test_the_client_imports_nothing_of_the_server(gpuportal, arguments):
    log = gpuportal(*arguments.split(), env={"PYTHONVERBOSE": "1"}).err

    imported = set(re.findall(r"^import '([\w.]+)'", log, re.MULTILINE))
    assert "portal.cli" in imported and imported.isdisjoint(SERVER_ONLY)


def test_every_listed_command_loads(signed_out):
    overview = signed_out("help").out

    assert overview == signed_out("--help").out
    for name in COMMANDS:
        assert f"  {name} " in overview and f"Usage: gpuportal {name} " in signed_out(name, "--help").out


def test_help_goes_down_to_subcommands(signed_out):
    assert "--hours" in signed_out("help", "actions", "snooze").out
    assert "describe" in signed_out("config-policies", "help").out
    assert "No such command 'launch'" in signed_out("help", "actions", "launch", code=2).err
