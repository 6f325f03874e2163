"""Reads the ConfigMaps that pods take variables from. Only hashes of their values leave this module."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.decoded_fields import Named
from clusters.kube.resources import CONFIG_MAP
from core.errors import Unreachable
from policies.rules.environment import digest

# With more ConfigMaps than this, one list request replaces the single requests.
MOST_READ_SINGLY = 20

Hashed = dict[str, bytes] | None


class _ConfigMap(Named, total=False):
    data: dict[str, str] | None


def read_config_maps(kube: KubeClient, wanted: Collection[tuple[str, str]]) -> dict[str, dict[str, Hashed]]:
    """Return hashes by namespace and name. A missing ConfigMap is None, and an unreadable one is left out."""
    found: dict[str, dict[str, Hashed]] = defaultdict(dict)
    with suppress(Unreachable):
        listed = _listed(kube, wanted) if len(wanted) > MOST_READ_SINGLY else None
        for namespace, name in wanted:
            with suppress(ApiError):
                item = kube.get(CONFIG_MAP, name, namespace) if listed is None else listed.get((namespace, name))
                found[namespace][name] = item and {key: digest(text) for key, text in (item.get("data") or {}).items()}
    return found


def _listed(kube: KubeClient, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], Any] | None:
    namespaces = {namespace for namespace, _ in wanted}
    try:
        items = kube.list(CONFIG_MAP, namespaces.pop() if len(namespaces) == 1 else "", shape=_ConfigMap)
    except ApiError:
        return None
    return {(item["metadata"]["namespace"], item["metadata"]["name"]): item for item in items}
