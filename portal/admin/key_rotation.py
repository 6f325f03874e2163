"""Encrypts every stored secret again with the first encryption key."""

from collections.abc import Iterator
from uuid import UUID

from django.apps import apps
from django.db import transaction
from django.db.models import Model

from core.accounts.actor import Actor
from core.audit import services as audit
from core.db.encryption import decrypt, encrypt
from core.errors import Conflict, Unreachable
from core.wording import some_of

# A field with such a name holds what `encrypt` returned, or nothing.
PREFIX = "encrypted_"
SUBJECT = audit.Subject("encryption-key", UUID("6f0b6f0e-5c1d-4a53-9d0a-3e1c7b8a2f44"), "Encryption key")


@transaction.atomic
def reencrypt_all(actor: Actor) -> int:
    """Returns how many values there are. If one cannot be read, none is changed."""
    actor.require_admin()
    counts, unreadable = {}, []
    for model, field in encrypted_fields():
        rows = model._base_manager.all()
        filled = [row for row in rows.select_for_update().order_by("pk") if getattr(row, field)]
        name = f"{model._meta.label}.{field}"
        counts[name] = 0
        for row in filled:
            try:
                rows.filter(pk=row.pk).update(**{field: encrypt(decrypt(getattr(row, field)))})
            except Unreachable:
                # Nobody can enter the secrets of a past version again, so it must not block the rotation forever.
                if not getattr(row, "is_history", False):
                    unreadable.append(f"{model._meta.verbose_name} {row}")
            else:
                counts[name] += 1
    if unreadable:
        raise Conflict(
            f"None of the keys can read the secrets of {some_of(unreadable)}. "
            "Add their key to the list, or enter them again. Nothing was changed."
        )
    total = sum(counts.values())
    audit.record(actor, "rotated", SUBJECT, f"Encrypted every stored secret again: {total:,} in all.", after=counts)
    return total


def encrypted_fields() -> Iterator[tuple[type[Model], str]]:
    for model in apps.get_models():
        yield from ((model, field.name) for field in model._meta.local_fields if field.name.startswith(PREFIX))
