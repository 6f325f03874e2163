"""Whether two policies could reach the same thing."""

from policies.gpu.format.definition import Spec

# The kinds that act on workloads, which can be attached to them.
ATTACHABLE = ("ScaleToZero", "Sharing")


def overlaps(a: Spec, b: Spec) -> bool:
    """From the manifests alone: true unless something in them keeps the two apart."""
    if a.kind != b.kind or _only_by_attachment(a) or _only_by_attachment(b):
        return False
    lists = [(a.clusters, b.clusters), (a.node_pools, b.node_pools)]
    # Autoscaling and Burst share the nodes and their limits, whichever namespaces they serve.
    if a.kind in ATTACHABLE:
        lists.append((a.namespaces, b.namespaces))
    if any(ours and theirs and set(ours).isdisjoint(theirs) for ours, theirs in lists):
        return False
    return all(b.node_selector.get(key, value) == value for key, value in a.node_selector.items())


def _only_by_attachment(spec: Spec) -> bool:
    return spec.kind in ATTACHABLE and not (spec.namespaces or spec.node_pools or spec.node_selector)
