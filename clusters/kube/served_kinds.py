"""Which custom kinds a cluster has. Most have few, and a pass should not ask for each of the others."""

from collections import Counter
from collections.abc import Sequence

from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import Resource


def possibly_served(kube: KubeClient, wanted: Sequence[Resource]) -> list[Resource]:
    """Leaves out only what discovery says is absent."""
    try:
        groups = kube.call("GET", "/apis").get("groups") or ()
        versions = {version["groupVersion"] for group in groups for version in group["versions"]}
        custom = {resource for resource in wanted if resource.is_custom and resource.api_version in versions}
        for api_version, kinds in Counter(resource.api_version for resource in custom).items():
            # Kinds of one group can come from separate operators. For one or two, listing them costs no more.
            if kinds > 2:
                plurals = {kind["name"] for kind in kube.call("GET", f"/apis/{api_version}").get("resources") or ()}
                custom = {item for item in custom if item.api_version != api_version or item.plural in plurals}
    except ApiError:
        return list(wanted)
    return [resource for resource in wanted if not resource.is_custom or resource in custom]
