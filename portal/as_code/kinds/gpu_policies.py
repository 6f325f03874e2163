"""GpuPolicy manifests. Whether one is paused travels in an annotation, which is not stored with it."""

from collections.abc import Iterator
from functools import partial

from core.accounts.actor import Actor
from core.documents.findings_error import refusals_as_invalid
from policies.gpu import checks, services
from policies.gpu.format import API_VERSION, RESOURCE_KIND, as_yaml, manifest_from
from policies.gpu.models import GpuPolicy
from policies.gpu.sync.copies import POLICY_LABEL
from portal.as_code.kinds import base
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted

PAUSED = "gpuportal/paused"


class GpuPolicies(Kind):
    name = RESOURCE_KIND
    api_version = API_VERSION

    def stored(self) -> dict[Key, Data]:
        # If two policies overlap, the older one acts. So another portal must create them in this order.
        return {Key(self.name, one.name): _document(one) for one in GpuPolicy.objects.oldest_first()}

    def as_yaml(self, document: Data) -> str:
        return as_yaml(document)

    def identify(self, context: Context, document: Data) -> Key:
        return Key(self.name, base.name_in(base.mapping(document, "metadata")))

    def read(self, context: Context, key: Key, document: Data) -> Data:
        paused = base.mapping(document["metadata"], "annotations").get(PAUSED)
        with refusals_as_invalid():
            return {"manifest": manifest_from(_without_marks(document)), "paused": base.switch(paused, "paused")}

    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        yield from (Step(key, partial(_delete, context.actor, key)) for key in unwanted)
        existing = {policy.name: policy for policy in GpuPolicy.objects.all()}
        for one in wanted:
            policy, manifest = existing.get(one.key.name), one.fields["manifest"]
            with context.problems.at(one.source):
                if policy is None or _without_marks(policy.manifest) != manifest.data:
                    context.warn(one.key, checks.review(manifest, policy))
                yield Step(one.key, partial(_save, context.actor, one))


def _document(policy: GpuPolicy) -> Data:
    document = _without_marks(policy.manifest)
    metadata = document["metadata"]
    metadata["annotations"] = metadata.get("annotations", {}) | {PAUSED: str(policy.paused).lower()}
    return dict(base.with_sorted_keys(document))


def _without_marks(document: Data) -> Data:
    """kubectl prints the label by which the portal knows its own copy."""
    metadata = dict(document["metadata"])
    for part, mark in (("annotations", PAUSED), ("labels", POLICY_LABEL)):
        rest = {key: value for key, value in base.mapping(metadata, part).items() if key != mark}
        metadata.pop(part, None)
        metadata |= {part: rest} if rest else {}
    return document | {"metadata": metadata}


def _save(actor: Actor, one: Wanted) -> None:
    manifest, paused = one.fields["manifest"], one.fields["paused"]
    policy = GpuPolicy.objects.filter(name=one.key.name).first()
    if policy is None:
        services.add_policy(actor, manifest, base.NOTE, paused=bool(paused))
        return
    if _without_marks(policy.manifest) != manifest.data:
        services.replace_manifest(actor, policy, manifest, base.NOTE)
    # A plain manifest must not resume what someone has paused.
    if paused is not None:
        services.set_paused(actor, policy, paused)


def _delete(actor: Actor, key: Key) -> None:
    for policy in GpuPolicy.objects.filter(name=key.name):
        services.delete_policy(actor, policy)
