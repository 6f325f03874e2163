"""Finds the portal's user behind a name that a cluster uses."""

import re
from collections import defaultdict
from functools import cached_property

from core.accounts.models import Membership, Namespace, User


class Directory:
    """It makes at most three queries, however many names are looked up."""

    def user_id(self, name: str, prefix: str, namespace: str) -> int | None:
        """Return the only user who has this name, if that user is active and may see the namespace."""
        spellings = {name, name.removeprefix(prefix)}
        keys = [*(("name", one) for one in spellings), *(("mail", _lower(one)) for one in spellings)]
        users = {user for key in keys for user in self._users.get(key, ())}
        if len(users) != 1:
            return None
        pk, is_active, role = users.pop()
        return pk if is_active and (role or (pk, self._workspaces.get(namespace)) in self._memberships) else None

    @cached_property
    def _users(self) -> dict[tuple[str, str], list[tuple[int, bool, str]]]:
        """Inactive users are included, so that their work does not pass to a namesake."""
        identity = ("identity__issuer", "identity__subject", "identity__verified_email")
        rows = list(User.objects.order_by().values_list("username", "email", *identity, "pk", "is_active", "role"))
        usernames, found = {row[0].lower() for row in rows}, defaultdict(list)
        for username, email, issuer, subject, verified_email, pk, is_active, role in rows:
            if subject is None:
                # Only a platform admin can set a local user's name and address.
                names, address = [username], email
            else:
                # Without a prefix of its own, Kubernetes puts the issuer before the subject.
                names, address = [subject, f"{issuer}#{subject}"], verified_email
                # An address counts only if it is verified. `NAME-2` is the portal's own name for a second NAME.
                numbered = re.fullmatch(r"(.+)-[0-9]+", username.lower())
                if "@" not in username and not (numbered and numbered[1] in usernames):
                    names.append(username)
            for key in (*(("name", name) for name in names), ("mail", _lower(address))):
                if key[1]:
                    found[key].append((pk, is_active, role))
        return found

    @cached_property
    def _workspaces(self) -> dict[str, int]:
        return dict(Namespace.objects.order_by().values_list("name", "workspace_id"))

    @cached_property
    def _memberships(self) -> set[tuple[int, int]]:
        return set(Membership.objects.order_by().values_list("user_id", "workspace_id"))


def _lower(address: str) -> str:
    """Some other letters become ASCII in lower case, which would make two addresses one."""
    return address.lower() if address.isascii() else address
