"""The help text for each action, plugin, flag and argument in the form."""

PARTS = {
    "enqueue": "Admits a waiting job once the cluster and its queue have room for it.",
    "allocate": "Places pods that request resources on nodes. Nothing runs without it.",
    "preempt": "Evicts lower-priority work in the same queue to make room.",
    "reclaim": "Reclaims what other queues have borrowed beyond their share.",
    "backfill": "Places pods that request no resources.",
    "shuffle": "Evicts the pods that rescheduling or tdm picks, so that they are placed again.",
    "gangpreempt": "Preempts within a queue, comparing whole gangs instead of single pods.",
    "gangreclaim": "Reclaims across queues, comparing whole gangs instead of single pods.",
    "priority": "Runs jobs in order of their priority class, and offers lower ones as victims.",
    "gang": "Starts a job only when all the pods that it needs fit at once.",
    "conformance": "Keeps system pods from being chosen as victims.",
    "overcommit": "Admits jobs until a multiple of the cluster's size is requested.",
    "drf": "Serves first the job that holds the smallest share of its main resource.",
    "deviceshare": "Lets several pods share a GPU. It needs predicates.",
    "predicates": "Rules out nodes by selectors, taints, affinity, ports and volumes.",
    "proportion": "Divides the cluster between queues by their weights.",
    "nodeorder": "Scores nodes by affinity and load. By default it spreads pods out.",
    "binpack": "Fills busy nodes first, which keeps whole nodes free for large jobs.",
    "capacity": "Gives each queue fixed amounts and ignores weights. Use it in place of proportion.",
    "cdp": "Spares a pod from eviction for a cooldown after it starts.",
    "extender": "Asks an HTTP service of your own to take part in decisions.",
    "network-topology-aware": "Keeps a job's pods close together on the network.",
    "nodegroup": "Ties queues to groups of nodes.",
    "numa-aware": "Prefers nodes where a pod's CPUs fit the NUMA layout.",
    "pdb": "Respects disruption budgets when choosing victims.",
    "rescheduling": "Picks running pods to move at intervals. It needs shuffle.",
    "resource-strategy-fit": "Packs or spreads each resource separately.",
    "resourcequota": "Admits a job only if its namespace's quota has room.",
    "sla": "Moves a job forward once it has waited too long.",
    "task-topology": "Keeps a job's tasks together or apart, as the job asks.",
    "tdm": "Lends nodes to preemptable work during set hours.",
    "usage": "Avoids nodes whose measured CPU or memory use is high.",
}

# The flags that the form shows, as (what follows the plugin's name in the label, explanation).
FLAGS = {
    "gang": {
        "enablePreemptable": (
            "helps to choose victims",
            "When on, preempt takes only the pods that a job can spare, which is often none.",
        ),
        "enableReclaimable": ("protects jobs from reclaim", "When off, reclaim may take pods that a job needs."),
    },
    "drf": {
        "enablePreemptable": (
            "helps to choose victims",
            "When on, preempt may evict a job for its large share, whatever its priority.",
        ),
        "enableHierarchy": ("shares along the queue hierarchy", "It can't be combined with proportion."),
    },
    "capacity": {
        "enableHierarchy": ("shares along the queue hierarchy", "Child queues divide their parent's amounts.")
    },
}

ARGUMENTS = {
    "overcommit-factor": "At least 1. At 1.2, jobs may ask for 20% more than there is.",
    "binpack.weight": "Against other scores. 0 turns packing off.",
    "binpack.cpu": "How much CPU counts.",
    "binpack.memory": "How much memory counts.",
    "binpack.resources": "Further resources to pack, with commas, such as nvidia.com/gpu. Each gets a weight.",
    "binpack.resources.*": "How much this resource counts.",
    "deviceshare.VGPUEnable": "Share by memory and cores. Use only one of the three ways to share.",
    "deviceshare.GPUSharingEnable": "Share by GPU memory.",
    "deviceshare.GPUNumberEnable": "Hand out whole GPUs by number.",
    "deviceshare.SchedulePolicy": "Fill shared GPUs, or spread over them.",
    "deviceshare.ScheduleWeight": "At 0 the policy adds nothing to a node's score.",
}
