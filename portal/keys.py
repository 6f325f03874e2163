"""Keys that are generated on first use and kept in the data folder."""

import base64
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def stored_key(path: Path, size_bytes: int = 32) -> str:
    """Read the key at `path`, creating it if it is missing. A key of 32 bytes is a valid Fernet key."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(base64.urlsafe_b64encode(secrets.token_bytes(size_bytes)))
            draft.flush()
            # Linking fails if another process got there first, so all of them end up with one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
