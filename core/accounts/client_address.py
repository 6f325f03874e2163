"""Where a request comes from."""

import re
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest

# Some load balancers add the port.
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def client_address(request: HttpRequest) -> str:
    """For IPv6, its /64: one machine may use all of that."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    # Each proxy appends its peer. Whatever stands further left was written by the client.
    is_forwarded = 0 < settings.TRUSTED_PROXIES <= len(forwarded)
    claimed = _network(forwarded[-settings.TRUSTED_PROXIES].strip()) if is_forwarded else ""
    return claimed or _network(request.META.get("REMOTE_ADDR", ""))


def _network(text: str) -> str:
    with_port = _WITH_PORT.fullmatch(text)
    try:
        address = ip_address(with_port[1] or with_port[2] if with_port else text)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
