import os
import socket
import subprocess
import sys

import pytest

from portal.cli.address import Address


@pytest.fixture
def refusal(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "portal.cli", *map(str, arguments)]
        environment = os.environ | {"GPUPORTAL_DATA_DIR": str(tmp_path / "data")}
        ended = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
        assert ended.returncode and "Traceback" not in ended.stderr
        assert not (tmp_path / "data" / "portal.sqlite3").exists()
        return ended.stderr

    return run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["serve", "--kubeconfig", __file__, "--sandbox", "real"], "not both"),
        (["serve", "--prometheus", "http://prometheus.invalid"], "--prometheus needs --kubeconfig"),
        (["serve", "--kubeconfig", __file__, "--prometheus", "prometheus:9090"], "such as http://"),
        (["serve", "--kubeconfig", "no-such-file"], "does not exist"),
        (["manage", "changepassword", "admin"], "There is no database"),
    ],
)
def test_arguments_that_cannot_work_are_refused_before_anything_is_saved(refusal, arguments, message):
    assert message in refusal(*arguments)


def test_a_broken_kubeconfig_is_named_but_not_quoted(refusal, tmp_path):
    (tmp_path / "broken.yaml").write_text("users: [token: hunter2")

    message = refusal("serve", "--kubeconfig", tmp_path / "broken.yaml")

    assert "broken.yaml is not usable" in message and "hunter2" not in message


def test_a_setting_that_cannot_be_read_is_named(refusal, monkeypatch):
    monkeypatch.setenv("GPUPORTAL_PASS_INTERVAL_SECONDS", "often")

    assert "GPUPORTAL_PASS_INTERVAL_SECONDS is not valid" in refusal("setup")


def test_a_taken_port_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]

        assert f"Port {port} is taken" in refusal("serve", "--port", port)


def test_the_command_line_loads_without_django():
    subprocess.run([sys.executable, "-c", "import sys, portal.cli; assert 'django' not in sys.modules"], check=True)


def test_allowed_hosts_and_the_public_address_follow_the_host():
    assert Address("gpu.example.com", 81).default_settings() == {
        "GPUPORTAL_PUBLIC_URL": "http://gpu.example.com:81",
        "GPUPORTAL_ALLOWED_HOSTS": "localhost,127.0.0.1,[::1],gpu.example.com",
    }
    assert Address("::1", 81).default_settings()["GPUPORTAL_PUBLIC_URL"] == "http://[::1]:81"
    assert Address("0.0.0.0", 81).default_settings()["GPUPORTAL_ALLOWED_HOSTS"] == "*"


def test_a_public_address_that_is_set_is_kept_and_allowed(monkeypatch):
    monkeypatch.setenv("GPUPORTAL_PUBLIC_URL", "https://gpu.example.com")

    assert Address("127.0.0.1", 81).default_settings() == {
        "GPUPORTAL_ALLOWED_HOSTS": "localhost,127.0.0.1,[::1],gpu.example.com"
    }


def test_production_commands_do_not_load_the_sandbox():
    code = """
import sys, click, django
from portal.cli import COMMANDS, main
for name in COMMANDS:
    main.get_command(click.Context(main), name)
django.setup()
import portal.cli.startup, portal.urls, portal.wsgi
from portal.celery import app
app.loader.import_default_modules()
print(*(name for name in sys.modules if "sandbox" in name))
"""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == []
