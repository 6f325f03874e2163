"""Keeps this process from calling anything but the servers that a test has started."""

import socket
from urllib.parse import urlsplit

from portal.processes import LOOPBACK


def fence_in(monkeypatch, *urls):
    """Any other connection or name lookup fails before it is made, and is added to the list that this returns."""
    allowed, refused = {(LOOPBACK, urlsplit(url).port) for url in urls}, []

    def guard(owner, name, address_in):
        real = getattr(owner, name)

        def guarded(*arguments, **options):
            if (address := address_in(*arguments, **options)) not in allowed:
                refused.append(address)
                raise PermissionError(f"{address} is not one of this test's servers.")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    for name in ("connect", "connect_ex", "sendto"):
        guard(socket.socket, name, lambda *arguments: arguments[-1])
    guard(socket, "getaddrinfo", lambda host, port, *_, **__: (host, port))
    for name in ("gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        guard(socket, name, lambda host: host)
    return refused
