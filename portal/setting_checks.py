"""Checks of settings, so that a wrong value stops the start instead of breaking a task weeks later."""

from urllib.parse import parse_qs, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

MAX_DAYS = 36_500


def days(value: int, *, at_least: int) -> int:
    if not at_least <= value <= MAX_DAYS:
        raise ImproperlyConfigured(f"give from {at_least} to {MAX_DAYS} days, not {value}.")
    return value


def one_of(value: str, *choices: str) -> str:
    if value not in choices:
        raise ImproperlyConfigured(f"give {' or '.join(choices)}, not {value!r}.")
    return value


def verified(redis_url: str) -> str:
    """Turn on certificate checks for rediss://, which kombu leaves off. Options in the address still win."""
    parts = urlsplit(redis_url)
    if parts.scheme != "rediss":
        return redis_url
    given = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    is_off = given.get("ssl_cert_reqs") in ("none", "CERT_NONE")
    checks = {} if is_off else {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    return parts._replace(query=urlencode(checks | given)).geturl()
