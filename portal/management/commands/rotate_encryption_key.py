from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import BaseCommand, CommandError

from core.accounts.actor import Actor
from core.errors import Conflict
from portal.admin.key_rotation import reencrypt_all


class Command(BaseCommand):
    help = "Encrypt every stored secret again with the first encryption key, in one transaction."

    def handle(self, *args: Any, **options: Any) -> str:
        for number, key in enumerate(settings.ENCRYPTION_KEYS, start=1):
            try:
                Fernet(key)
            except ValueError:
                raise CommandError(f"Encryption key {number} is not 32 bytes in URL-safe Base64.") from None
        try:
            total = reencrypt_all(Actor.system("command line"))
        except Conflict as error:
            raise CommandError(str(error)) from None
        return f"Secrets encrypted with the first key: {total:,}. Only older backups still need the other keys."
