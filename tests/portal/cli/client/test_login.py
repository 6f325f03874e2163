import os
import pty
import stat
import termios

import pytest

from portal.cli.client.credentials import checked_url
from portal.cli.client.output import Failure
from tests.support import wait_until


@pytest.fixture
def token(live_server, people, token_of):
    return token_of(people.approver)


@pytest.fixture
def signed_in(signed_out, live_server, token):
    signed_out("login", live_server.url, given=token.encode())
    return signed_out


def test_login_keeps_the_token_privately_until_logout(signed_out, live_server, token):
    ended = signed_out("login", f"{live_server.url}/", given=f"{token}\r\n".encode(), umask=0)

    assert "as approver" in ended.out and token not in ended.out + ended.err
    assert stat.S_IMODE(signed_out.token_file.stat().st_mode) == 0o600
    assert signed_out.json("actions", "list") == []

    signed_out("logout")

    assert list(signed_out.token_file.parent.iterdir()) == []
    assert "gpuportal login" in signed_out("actions", "list", code=3).err
    assert "No token" in signed_out("logout").out


def test_a_terminal_is_asked_for_the_token_without_showing_it(signed_out, live_server, token):
    keyboard, terminal = pty.openpty()
    process = signed_out.start("login", live_server.url, stdin=terminal, stderr=terminal, start_new_session=True)
    os.close(terminal)
    wait_until(lambda: not termios.tcgetattr(keyboard)[3] & termios.ECHO, what="the prompt")

    os.write(keyboard, f"{token}\n".encode())

    assert "as approver" in signed_out.finish(process, given=None).out
    screen = os.read(keyboard, 1000).decode()
    assert "Token for" in screen and token not in screen
    os.close(keyboard)


def test_a_refused_token_does_not_replace_the_stored_one(signed_in):
    ended = signed_in("login", env={"GPUPORTAL_TOKEN": "not-the-token"}, code=3)

    assert "unknown, revoked or expired" in ended.err and "not-the-token" not in ended.err
    assert signed_in.json("actions", "list") == []


def test_the_stored_token_goes_to_no_other_address(signed_in, live_server, other_server):
    ended = signed_in("actions", "list", env={"GPUPORTAL_URL": other_server.url}, code=3)
    signed_in("login", other_server.url, code=2)

    assert f"is for {live_server.url}" in ended.err and other_server.seen == []
    assert signed_in.json("actions", "list", env={"GPUPORTAL_URL": f"{live_server.url}/api/v1/"}) == []


def test_login_does_not_send_the_variables_token_to_another_portal(gpuportal, other_server):
    gpuportal("login", other_server.url, code=2)

    assert other_server.seen == []


def test_a_token_file_that_is_shared_or_damaged_is_not_used(signed_in):
    signed_in.token_file.chmod(0o644)
    assert "other users have access" in signed_in("actions", "list", code=3).err

    signed_in.token_file.chmod(0o600)
    signed_in.token_file.write_text('{"url": 1}')
    assert "it is damaged" in signed_in("actions", "list", code=3).err


def test_a_folder_that_cannot_hold_the_token_is_named(signed_out, live_server, token):
    (signed_out.folder / "config").touch()

    assert "cannot be written" in signed_out("login", live_server.url, given=token.encode(), code=9).err


def test_a_misplaced_token_is_not_printed(signed_out, other_server):
    for arguments in [["s3cret"], [other_server.url, "s3cret"], [other_server.url.replace("//", "//me:s3cret@")]]:
        assert "s3cret" not in signed_out("login", *arguments, code=2).err
    assert "s3cret" not in signed_out("login", other_server.url, env={"GPUPORTAL_TOKEN": "s3cret\nx"}, code=2).err
    assert other_server.seen == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (" HTTPS://GPU.example.com:443/ ", "https://gpu.example.com"),
        ("http://[::1]:8000/admin/ai/schedule", "http://[::1]:8000"),
        ("https://example.com/gpu/api/v1/", "https://example.com/gpu"),
    ],
)
def test_an_address_has_one_spelling(written, meant):
    assert checked_url(written, "URL") == meant


@pytest.mark.parametrize(
    "written", ["gpu:8000", "ftp://gpu", "http://", "http://[", "http://gpu:99999", "http://a b", "http://a..b/?c"]
)
def test_an_address_that_cannot_work_is_refused(written):
    with pytest.raises(Failure, match="URL must be an address"):
        checked_url(written, "URL")
