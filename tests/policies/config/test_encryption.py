"""Credentials in config policies and in workspaces' storage are never in the database in the clear."""

import json
from io import StringIO

import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command

from core.account_services import create_workspace
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.documents.credentials import HIDDEN, hide_credentials
from policies.config import admission
from policies.config.scopes import Slot
from policies.config.services import store
from tests.support.documented import shell

OPS = Actor.system()
OLD, NEW = (Fernet.generate_key().decode() for _ in range(2))
SLOT = Slot("experiments", None)
TEXT = """\
# The password was s3cret-0
constraints: {resources: {max_slots: 4}}
invariant_config:
  environment:
    registry_auth: {username: robot, password: s3cret-1}
    environment_variables: [HF_TOKEN=s3cret-2, "INDEX=https://robot:s3cret-3@example.org/", PLAIN=s3cret-8]
    pod_spec: {spec: {containers: [{name: main, env: [{name: OTHER, value: s3cret-9}]}]}}
  checkpoint_storage: {type: s3, bucket: models, access_key: s3cret-4, secret_key: s3cret-5}
"""
STORAGE = {"type": "s3", "bucket": "models", "secret_key": "s3cret-6"}


@pytest.fixture
def saved(db, settings):
    settings.ENCRYPTION_KEYS = [OLD]
    store(OPS, SLOT, TEXT.replace("s3cret-1", "s3cret-old"))
    store(OPS, SLOT, TEXT)
    create_workspace(OPS, name="speech", checkpoint_storage=STORAGE)


def manage(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_no_table_holds_a_credential_and_a_new_key_reads_every_version(saved, settings):
    assert "s3cret" not in manage("dumpdata", "--all")
    settings.ENCRYPTION_KEYS = [NEW, OLD]
    manage("rotate_encryption_key")
    settings.ENCRYPTION_KEYS = [NEW]
    assert [version.text for version in SLOT.versions()] == [TEXT, TEXT.replace("s3cret-1", "s3cret-old")]
    assert SLOT.policy().data["invariant_config"]["checkpoint_storage"]["secret_key"] == "s3cret-5"
    assert Workspace.objects.get().checkpoint_storage == STORAGE


def test_without_the_key_limits_hold_and_credentials_can_be_entered_again(saved, settings, monkeypatch):
    settings.ENCRYPTION_KEYS = [NEW]
    assert HIDDEN in SLOT.policy().text and Workspace.objects.get().checkpoint_storage["secret_key"] == HIDDEN
    admission._build.cache_clear()
    monkeypatch.setattr(admission, "ConfigStep", lambda in_force, *_: in_force)
    [version] = admission.config_step(None).values()
    admission._build.cache_clear()
    assert version.data["constraints"] == {"resources": {"max_slots": 4}}
    assert version.data["invariant_config"]["environment"]["environment_variables"] == []

    Workspace.objects.all().delete()
    with pytest.raises(CommandError, match="version 2 of the config policy for experiments"):
        manage("rotate_encryption_key")
    store(OPS, SLOT, TEXT)
    assert "first key: 1." in manage("rotate_encryption_key")


@pytest.mark.parametrize(
    "variable",
    [
        *(f"{name}=s3cret" for name in ("DB_PASS", "MYSQL_PWD", "GITHUB_PAT", "SENTRY_DSN", "SECRET_KEY_BASE")),
        *(
            f"{name}=s3cret"
            for name in ("HF_TOKEN_2", "AWS_ACCESS_KEY_ID", "SSH_PASSPHRASE", "privateKey", "AUTH_HEADER")
        ),
        "REPO=https://s3cret@example.org/a.git",
        "DB=postgres://app:s3cret:1@db/app",
        "DB=jdbc:postgresql://db/app?password=s3cret",
        "OPTIONS=--verbose --api-key=s3cret",
        'CONFIG={"token": "s3cret"}',
        "HEADER=Bearer s3cret",
        "HUB=hf_s3cret0123456789abcdef",
        "PEM=-----BEGIN RSA PRIVATE KEY-----s3cret",
    ],
)
def test_readers_see_the_name_of_a_secret_variable_and_not_its_value(variable):
    name, _, value = variable.partition("=")
    assert hide_credentials([variable, {"name": name, "value": value}]) == [
        f"{name}={HIDDEN}",
        {"name": name, "value": HIDDEN},
    ]


def test_readers_see_what_only_looks_like_a_secret():
    plain = ["NCCL_DEBUG=WARN", "MAX_TOKENS=4096", "TOKENIZERS_PARALLELISM=false", "PATH=/bin", "BYPASS=1"]
    plain += [{"secretName": "hub", "topologyKey": "zone", "secretKeyRef": {"name": "hub", "key": "token"}}]
    assert hide_credentials([*plain, "--password", "s3cret", "--port", "1"]) == [
        *plain,
        "--password",
        HIDDEN,
        "--port",
        "1",
    ]


AS_RELEASED = """
import json, os, uuid, django
os.environ["DJANGO_SETTINGS_MODULE"] = "portal.settings"
django.setup()
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from policies.config.documents import read_document
from policies.config.models import PolicyVersion

text, storage = open("policy.yaml").read(), json.load(open("storage.json"))
data, label = read_document(text).data, PolicyVersion._meta.app_label
old = MigrationExecutor(connection).migrate([(app, "0001_initial") for app in ("accounts", "audit", label)]).apps
policy = old.get_model(label, "ConfigPolicy").objects.create(scope=uuid.UUID(int=0), workload_type="experiments")
for number, (one, document) in enumerate([(text, data), ("", {}), (text, data)], 1):
    policy.current = policy.versions.create(number=number, text=one, data_json=json.dumps(document))
policy.save()
old.get_model("accounts", "Workspace").objects.create(name="speech", checkpoint_storage=storage)
entry = {"object_type": "config-policy", "object_uuid": policy.uuid, "after": {"url": "https://a:s3cret-7@b/"}}
entry["before"] = {"environment_variables": {"cuda": ["PLAIN=s3cret-8"]}}
old.get_model("audit", "Entry").objects.create(**entry)
user = old.get_model("accounts", "User").objects.create(username="gone", is_active=False)
user.tokens.create(name="old", secret_hash="0")

call_command("migrate", verbosity=0)
from core.accounts.models import Token, User, Workspace
from django.contrib.auth.base_user import AbstractBaseUser
assert [(one.text, one.data) for one in PolicyVersion.objects.all()] == [(text, data), ("", {}), (text, data)]
assert Workspace.objects.get().checkpoint_storage == storage
user = User.objects.get()
assert Token.objects.get().is_expired and user.get_session_auth_hash() != AbstractBaseUser.get_session_auth_hash(user)
call_command("dumpdata", "--all")
"""


def test_the_upgrade_encrypts_what_is_stored_and_leaves_no_copy_in_the_files(tmp_path, new_storage):
    (tmp_path / "policy.yaml").write_text(TEXT)
    (tmp_path / "storage.json").write_text(json.dumps(STORAGE))
    (tmp_path / "upgrade.py").write_text(AS_RELEASED)
    where = {"DATA_DIR": tmp_path / "data", "DATABASE_URL": new_storage().get("GPUPORTAL_DATABASE_URL", "")}
    dump = shell("python upgrade.py", tmp_path, **where)
    assert "speech" in dump and "s3cret" not in dump
    assert not any(b"s3cret" in file.read_bytes() for file in (tmp_path / "data").glob("portal.sqlite3*"))
