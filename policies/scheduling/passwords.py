"""Hides the passwords in a stored configuration, such as elasticsearch.password under metrics."""

import re

from core.accounts.actor import Actor
from core.credentials import HIDDEN

# With the lines that its value goes on over.
PASSWORD = re.compile(
    r'^(?P<key>(?P<indent> *)"?[\w.]*password"?):.*(?:\n(?P=indent) .*)*', re.MULTILINE | re.IGNORECASE
)


def hide_passwords(config: str) -> str:
    return PASSWORD.sub(rf'\g<key>: "{HIDDEN}"', config)


def config_for(actor: Actor, config: str) -> str:
    """A workspace's members may read the policy of their namespace, but its passwords are the platform's."""
    return config if actor.reads_everything else hide_passwords(config)
