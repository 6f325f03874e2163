from io import StringIO

import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command

from clusters.connections.models import Cluster
from core.audit.models import Entry
from core.db.encryption import encrypt
from portal.admin.key_rotation import encrypted_fields
from tests.portal.routes import plant
from tests.support.documented import commands, shell

OLD, NEW, LOST = (Fernet.generate_key().decode() for _ in range(3))


def rotate():
    return call_command("rotate_encryption_key", stdout=StringIO())


def test_afterwards_the_new_key_alone_reads_every_encrypted_field(db, settings):
    settings.ENCRYPTION_KEYS = [OLD]
    plant("research", Cluster.objects.create(name="east"))
    fields = list(encrypted_fields())
    assert (Cluster, "encrypted_credentials") in fields
    total = sum(model.objects.update(**{field: encrypt("s3cret")}) for model, field in fields)
    Cluster.objects.create(name="without-credentials")

    settings.ENCRYPTION_KEYS = [NEW, OLD]
    assert f"first key: {total}." in rotate()

    stored = [text for model, field in fields for text in model.objects.values_list(field, flat=True) if text]
    assert [Fernet(NEW).decrypt(text) for text in stored] == [b"s3cret"] * total
    entry = Entry.objects.first()
    assert (entry.event, sum(entry.after.values())) == ("encryption-key.rotated", total)


def test_one_unreadable_value_changes_nothing(db, settings):
    for name, key in (("east", OLD), ("west", LOST)):
        Cluster.objects.create(name=name, encrypted_credentials=Fernet(key).encrypt(b"{}").decode())
    before = list(Cluster.objects.values())

    settings.ENCRYPTION_KEYS = [NEW, OLD]
    with pytest.raises(CommandError, match=r"secrets of cluster west\."):
        rotate()
    settings.ENCRYPTION_KEYS = [NEW, "short"]
    with pytest.raises(CommandError, match="key 2 is not"):
        rotate()
    assert list(Cluster.objects.values()) == before
    assert not Entry.objects.exists()


def test_the_documented_command_makes_a_key_that_the_key_file_can_list(tmp_path):
    new = shell(commands("operate/security.md", "Rotating the encryption key")[0], tmp_path).strip()
    Fernet(new)
    (tmp_path / "encryption.key").write_text(f"{new}\n{OLD}\n")
    script = "python -c 'from portal.settings import *; print(*ENCRYPTION_KEYS)'"
    assert shell(script, tmp_path, DATA_DIR=tmp_path).split() == [new, OLD]
