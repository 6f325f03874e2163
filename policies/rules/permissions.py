from clusters.kube.permissions import Permission
from clusters.kube.resources import CONFIG_MAP, POD
from clusters.workloads.attachments import Origin
from clusters.workloads.models import Workload
from policies.rules.models import PolicyRule


def needed_permissions() -> list[Permission]:
    """These permissions are broad, so the connection check asks for them only while they are needed."""
    rules = (rule for written in PolicyRule.objects.values_list("rules", flat=True) for rule in written)
    needed = []
    if any(identifier["source"] == "env" for rule in rules for identifier in rule["identifiers"]):
        needed += [(CONFIG_MAP, "get"), (CONFIG_MAP, "list")]
    if Workload.objects.present().filter(policy_source=Origin.MANUAL).exists():
        needed.append((POD, "patch"))
    return needed
