"""Builders, and random policies and pods that collide with one another often."""

import json
from copy import deepcopy
from datetime import UTC, datetime, timedelta

from actions.admission.rules import Rules
from actions.admission.subject import Classes
from clusters.kube.resources import POD
from policies.config.engine import ConfigStep, Version, read_policy

GLOBAL_SINCE = datetime(2026, 3, 1, tzinfo=UTC)
WORKSPACE_SINCE = GLOBAL_SINCE + timedelta(days=1)
GPU = {"limits": {"nvidia.com/gpu": "1"}}
PATHS = ["/data", "/data/", "/models", "/dev/shm", "scratch"]
NAMES = ["A", "B", "C"]


def policy_from(data):
    return read_policy(json.dumps(data))


def limits(slots=None, priority=None):
    resources = {} if slots is None else {"resources": {"max_slots": slots}}
    return {"constraints": resources | ({} if priority is None else {"priority_limit": priority})}


def forcing(**config):
    return {"invariant_config": config}


def forcing_pods(**spec):
    return forcing(environment={"pod_spec": {"spec": spec}})


def own_containers(**fields):
    return forcing_pods(containers=[{"name": "determined-container", **fields}])


def bind(path, host="/srv", **options):
    return {"host_path": host, "container_path": path, **options}


def step_with(above=None, below=None, kind="tasks", **options):
    scopes = {"": (1, above, GLOBAL_SINCE), "interns": (2, below, WORKSPACE_SINCE)}
    in_force = {
        (scope, kind): Version(number, policy_from(policy).data, since)
        for scope, (number, policy, since) in scopes.items()
        if policy
    }
    return ConfigStep(in_force, {version.id: version for version in in_force.values()}, **options)


def rules_with(step, classes=None):
    return Rules((step,), workspaces={"lab": "interns"}, classes=classes or Classes())


def container(name="main", **fields):
    return {"name": name, "image": "example.invalid/trainer", **fields}


def pod(spec=None, metadata=None, **main):
    spec = {"containers": [container(**({"resources": GPU} | main))]} | (spec or {})
    return deepcopy({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", **(metadata or {})}, "spec": spec})


def stamp_of(step):
    return rules_with(step).on_create(POD, pod(), "lab")[0].stamp


def shaped(manifest, above=None, below=None):
    step, manifest = step_with(above, below), deepcopy(manifest)
    step.shape_pod(manifest, stamp_of(step))
    return manifest


def some(random, choices):
    return random.sample(choices, random.randint(0, len(choices)))


def some_keys(random, **fields):
    return {key: deepcopy(value) for key, value in fields.items() if random.random() < 0.6}


def _paths(random):
    return some(random, [random.choice(PATHS[:2]), *PATHS[2:]])


def _security(random):
    return random.choice(
        [
            {"privileged": True},
            {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
            {"capabilities": {"add": ["CAP_SYS_ADMIN"]}},
            {"seccompProfile": {"type": "Localhost", "localhostProfile": "mine.json"}},
            {"seccompProfile": {"type": "RuntimeDefault"}},
        ]
    )


def _container_fields(random, volumes):
    values = [{"value": "x"}, {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
    amounts = {"memory": random.choice(["1Gi", "2Gi", "4Gi"])} | some_keys(random, cpu=random.choice(["500m", "2"]))
    devices = {"limits": {"example.com/rdma": random.choice("12")}}
    return some_keys(
        random,
        env=[{"name": name, **random.choice(values)} for name in some(random, NAMES)],
        volumeMounts=[{"name": random.choice(volumes), "mountPath": path} for path in _paths(random) if volumes],
        securityContext=_security(random),
        resources=random.choice([{"limits": amounts}, {"requests": amounts}, devices]),
    )


def _pod_fields(random, volumes):
    sources = [{"emptyDir": {}}, {"hostPath": {"path": "/mnt"}}, {"configMap": {"name": "settings"}}]
    return {"volumes": [{"name": name, **deepcopy(random.choice(sources))} for name in volumes]} | some_keys(
        random,
        nodeSelector={"pool": random.choice(NAMES)},
        tolerations=[{"key": name, "operator": "Exists"} for name in some(random, NAMES)],
        hostNetwork=random.random() < 0.3,
        **{random.choice(["hostPID", "shareProcessNamespace"]): True},
    )


def random_policy(random):
    variables = [f"{name}={random.randint(0, 9)}" for name in some(random, NAMES)]
    names = some(random, ["main", "agent", "setup"])
    cut = random.randint(0, len(names))
    added = [some_keys(random, image="agent") | {"name": name} | _container_fields(random, ["one"]) for name in names]
    own = {"name": "determined-container", **_container_fields(random, ["one", "two", "absent"])}
    spec = _pod_fields(random, some(random, ["one", "two"]))
    spec |= some_keys(random, containers=[own, *added[:cut]], initContainers=added[cut:])
    propagation = random.choice(["rprivate", "rshared", "rslave"])
    config = some_keys(
        random,
        debug=random.random() < 0.5,
        data={name: random.choice([1, "x", {"deep": random.random()}]) for name in some(random, NAMES)},
        bind_mounts=[bind(path, f"/{random.choice(NAMES)}", propagation=propagation) for path in _paths(random)],
        labels=some(random, ["audited", "free text!", f"team={random.choice(NAMES)}"]),
        resources=some_keys(random, shm_size=random.choice([1000, "1.5G", "64 MiB"]), weight=random.randint(1, 9)),
        checkpoint_storage=random.choice([{"type": "s3", "bucket": "b"}, {"type": "gcs"}, {"save_trial_best": 2}]),
    )
    environment = some_keys(
        random,
        environment_variables=random.choice([variables, {"cuda": variables}, {"gpu": variables, "cpu": ["A=cpu"]}]),
        add_capabilities=some(random, ["IPC_LOCK", "CAP_SYS_ADMIN"]),
        drop_capabilities=some(random, ["NET_RAW", "ALL"]),
        pod_spec={"spec": spec},
    )
    return forcing(**config, environment=environment)


def random_pod(random):
    volumes = some(random, ["one", "mine"])
    made = {name: container(name, **_container_fields(random, volumes)) for name in ("main", "agent", "setup")}
    if random.random() < 0.7:
        made["main"].setdefault("resources", {}).setdefault("limits", {}).update(GPU["limits"])
    spec = _pod_fields(random, volumes) | {"containers": [made["main"], *some(random, [made["agent"]])]}
    return pod(spec | some_keys(random, initContainers=[made["setup"]]), some_keys(random, labels={"team": "mine"}))
