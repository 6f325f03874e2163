from core.accounts.actor import Actor
from policies.gpu.format import API_VERSION, RESOURCE_KIND, manifest_from
from policies.gpu.services import add_policy
from portal.sandbox import manifests

RULES = "/api/v1/policy-rules/"
RESTORE = "/api/v1/workloads/restore-detected-policy/"
ANNOTATION = "gpuportal/policy"


def identifier(text):
    """From "label team=ml" or "env MODE"."""
    source, written = text.split(" ", 1)
    key, equals, value = written.partition("=")
    return {"source": source, "key": key, **({"value": value} if equals else {})}


def rules(*alternatives):
    """Each alternative is identifiers joined by " & "."""
    return [{"identifiers": [identifier(text) for text in one.split(" & ")]} for one in alternatives]


def body(name, *alternatives, policy="batch", **fields):
    return {"name": name, "policy": policy, "tag": name, "rules": rules(*alternatives or ["label team"]), **fields}


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def from_key(name, config_map, key, **options):
    return {"name": name, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": key, **options}}}


def with_pods(labels=None, annotations=None, kind=manifests.deployment, **container):
    """A `build` for `work.start`, whose pods carry these."""

    def build(namespace, name, template, **options):
        template["metadata"]["labels"] |= labels or {}
        template["metadata"]["annotations"] |= annotations or {}
        template["spec"]["containers"][0] |= container
        return kind(namespace, name, template, **options)

    return build


def scale_to_zero(name):
    return _gpu_policy(name, kind="ScaleToZero", idle={"gpuUtilizationBelow": "5%", "for": "1h"})


def sharing(name, namespace):
    return _gpu_policy(name, kind="Sharing", mode="Approve", timeSlicing={"namespaces": [namespace], "maxReplicas": 2})


def _gpu_policy(name, **spec):
    document = {"apiVersion": API_VERSION, "kind": RESOURCE_KIND, "metadata": {"name": name}, "spec": spec}
    return add_policy(Actor.system(), manifest_from(document), "", paused=False)
