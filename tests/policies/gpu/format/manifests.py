"""A manifest of each kind with every field, and random ones."""

from policies.gpu.format import KINDS

RESEARCH = """\
apiVersion: gpu.kubeon.io/v1
kind: GpuPolicy
metadata: {name: research-idle}
spec:
  kind: ScaleToZero
  mode: Approve
  namespaces: [research]
  idle: {gpuUtilizationBelow: 5%, for: 2h}
  wake: {schedule: "Mon-Fri 08:00 Europe/Paris"}
"""
COMMON = {
    "mode": "Approve",
    "clusters": ["default"],
    "namespaces": ["research", "123"],
    "nodePools": ["a100"],
    "nodeSelector": {"nvidia.com/mig.capable": "true", "spare": ""},
    "window": "Mon-Fri 19:00-23:00 UTC",
    "localDataIsScratch": True,
    "limits": {"minNodes": 0, "maxNodes": 8, "maxMonthlyCost": 40000, "maxGpuHour": 4.5},
}
OWN = {
    "ScaleToZero": {
        "idle": {"gpuUtilizationBelow": 2.5, "for": "1h30m", "notice": "15m", "maxSnooze": "48h"},
        "wake": {"schedule": "Mon-Fri 07:00 UTC"},
        "removeEmptyNodes": True,
    },
    "Sharing": {
        "mig": {"allowedProfiles": ["1g.5gb", "2g.10gb"], "headroom": "20%"},
        "timeSlicing": {"namespaces": ["notebooks"], "maxReplicas": 4},
    },
    "Autoscaling": {
        "capacity": {"order": ["spot", "on-demand"]},
        "packing": {"enabled": True, "window": "Sat 02:00-06:00 UTC", "respectPodDisruptionBudgets": True},
    },
    "Burst": {
        "workloads": {"tolerate": "gpu.kubeon.io/burst"},
        "locations": ["aws/eu-central-1", "onprem/dc1"],
        "returnHome": True,
    },
}
ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 100, 0.5, 1e-7, 3.0, 10**30, float("nan"), float("inf")),
    *("", " ", "no", "y", "TRUE", "Null", "~", "1e3", "0o7", "0x1d", "010", "1_0", "22:00", "2026-01-01", "<<", "="),
    *("5%", "5 %", "2h", "14d", "é", "a\nb", "a\x00", "\ud800", "\x85", "a, b", "a: b", "#", "{x}", "x" * 300),
    *([], {}, [[]], [None], [1], ["a"], ["on", "1.5"], {"a": "b"}, {"a": 1}, {"": ""}, {"<<": "x"}, {"y": "n"}),
]


def manifest(kind="ScaleToZero", name="sample", **spec):
    required = {"idle": {"for": "2h"}} if kind == "ScaleToZero" else {}
    spec = {"kind": kind, **required, **spec}
    return {"apiVersion": "gpu.kubeon.io/v1", "kind": "GpuPolicy", "metadata": {"name": name}, "spec": spec}


def full(kind):
    data = manifest(kind, **COMMON, **OWN[kind])
    data["metadata"] |= {"labels": {"team": "ml"}, "annotations": {"example.com/why": "Idle at night.\nSee the wiki."}}
    return data


def mutated(random):
    """A full manifest with a value or two removed, or replaced by an odd one."""

    def change(value, depth):
        if not (isinstance(value, dict) and value) or (depth > 1 and random.random() < 0.15):
            return random.choice(ODD_VALUES)
        key = random.choice(["spec", "spec", "metadata"] if depth == 0 else list(value))
        if depth and random.random() < 0.3:
            return {other: kept for other, kept in value.items() if other != key}
        return value | {key: change(value[key], depth + 1)}

    data = full(random.choice(KINDS))
    for _ in range(random.randint(1, 2)):
        data = change(data, 0)
    return data
