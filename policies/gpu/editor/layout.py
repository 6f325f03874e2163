"""Which controls each kind's form has, and where."""

from dataclasses import dataclass

from core.ui.parts import Section
from policies.gpu.editor.controls import Mode, Names, Number, Pairs, Switch, Text

PURPOSES = {
    "ScaleToZero": "Stop idle workloads, and wake them on a schedule.",
    "Sharing": "Fit small workloads on fewer GPUs.",
    "Autoscaling": "Add and remove nodes with demand.",
    "Burst": "Rent nodes elsewhere when the home nodes are full.",
}


@dataclass(frozen=True)
class Group:
    title: str
    text: str
    rows: list[list[Text]]

    @property
    def section(self) -> Section:
        return Section(self.title, [tuple(control.path for control in row) for row in self.rows], self.text)


_OWN = {
    "ScaleToZero": [
        Group(
            "Idleness",
            "When a workload is stopped.",
            [
                [Text("spec.idle.for"), Number("spec.idle.gpuUtilizationBelow")],
                [Text("spec.idle.notice"), Text("spec.idle.maxSnooze")],
            ],
        ),
        Group(
            "After a stop",
            "Its owner can scale it up again at any time.",
            [[Text("spec.wake.schedule")], [Switch("spec.removeEmptyNodes")]],
        ),
    ],
    "Sharing": [
        Group(
            "MIG", "Hardware partitions of a card.", [[Names("spec.mig.allowedProfiles"), Number("spec.mig.headroom")]]
        ),
        Group(
            "Time-slicing",
            "Pods that share a card have no memory or fault isolation.",
            [[Names("spec.timeSlicing.namespaces"), Number("spec.timeSlicing.maxReplicas")]],
        ),
    ],
    "Autoscaling": [
        Group("Capacity", "What to ask for first.", [[Names("spec.capacity.order")]]),
        Group(
            "Packing",
            "Moving workloads onto fewer nodes.",
            [
                [Switch("spec.packing.enabled")],
                [Text("spec.packing.window")],
                [Switch("spec.packing.respectPodDisruptionBudgets")],
            ],
        ),
    ],
    "Burst": [
        Group(
            "Bursting",
            "Which workloads may run on burst nodes, and in which locations.",
            [[Text("spec.workloads.tolerate")], [Names("spec.locations")], [Switch("spec.returnHome")]],
        ),
    ],
}


def groups_for(kind: str) -> list[Group]:
    help_text = "Every field that you fill in must match."
    if kind in ("ScaleToZero", "Sharing"):
        help_text += " With no namespace, pool or selector, it acts only on workloads that are attached to it."
    return [
        Group(
            "Policy",
            "Whether and when it acts.",
            [[Text("metadata.name"), Mode("spec.mode")], [Text("spec.window")], [Switch("spec.localDataIsScratch")]],
        ),
        Group(
            "Scope",
            help_text,
            [[Names("spec.namespaces"), Names("spec.clusters")], [Names("spec.nodePools"), Pairs("spec.nodeSelector")]],
        ),
        *_OWN[kind],
        Group(
            "Limits",
            "Hard bounds on nodes and their cost. A limit never evicts.",
            [
                [Number("spec.limits.minNodes"), Number("spec.limits.maxNodes")],
                [Number("spec.limits.maxMonthlyCost"), Number("spec.limits.maxGpuHour")],
            ],
        ),
    ]


def controls_for(kind: str) -> list[Text]:
    return [control for group in groups_for(kind) for row in group.rows for control in row]
