from contextlib import suppress
from copy import deepcopy
from random import Random

from policies.config.engine import Refused, check_config, check_saving, keys_without_effect_on_pods
from policies.config.engine.merging import by_device, merge
from policies.config.engine.strategic_merge import mount_point
from tests.policies.config.engine.support import policy_from, random_pod, random_policy, shaped, stamp_of, step_with

SEEDS = range(150)
JUNK = [None, True, -1, 1.5, "", "x", [], [None], [[]], ["x"], [{}], {}, {"name": []}, {"type": {}}]


def checked(config, above, below):
    return check_config(config, workload_type="experiments", global_policy=above, workspace_policy=below)


def meaning(config):
    """Variables are kept twice, and the last one counts."""
    config = deepcopy(config)
    variables = by_device(config["environment"].pop("environment_variables", None))
    return config, {device: dict(text.split("=") for text in texts) for device, texts in variables.items()}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damaged(policy, random):
    policy = deepcopy(policy)
    holder, key = random.choice(list(places(policy)))
    holder[key] = deepcopy(random.choice(JUNK))
    return policy


def test_merging_twice_means_the_same_as_once_and_changes_no_input():
    for random in map(Random, SEEDS):
        inputs = top, bottom = [random_policy(random)["invariant_config"] for _ in range(2)]
        before, once = deepcopy(inputs), merge(top, bottom)
        assert meaning(merge(top, once)) == meaning(once)
        assert inputs == before


def test_the_global_policy_always_wins_in_a_config():
    for random in map(Random, SEEDS):
        above, below, own = (random_policy(random) for _ in range(3))
        result, variables = meaning(checked(own["invariant_config"], above, below).config)
        forced, forced_variables = meaning(above["invariant_config"])
        for holder, found in (
            (forced, result),
            *((forced.get(key, {}), result.get(key)) for key in ("data", "resources")),
        ):
            assert all(found[key] == value for key, value in holder.items() if not isinstance(value, dict | list))
        assert all(mount in result["bind_mounts"] for mount in forced.get("bind_mounts", ()))
        assert all(names.items() <= variables[device].items() for device, names in forced_variables.items())


def test_the_global_mounts_are_in_every_container():
    for random in map(Random, SEEDS):
        above = random_policy(random)
        spec = shaped(random_pod(random), above, random_policy(random))["spec"]
        sources = {volume["name"]: volume.get("hostPath", {}).get("path") for volume in spec["volumes"]}
        for forced in above["invariant_config"].get("bind_mounts", ()):
            for container in spec["containers"] + spec.get("initContainers", []):
                path = mount_point(forced["container_path"])
                there = [one for one in container["volumeMounts"] if mount_point(one["mountPath"]) == path]
                assert [sources[one["name"]] for one in there] == [forced["host_path"]]


def test_shaping_twice_equals_once_and_one_pod_leaves_nothing_for_the_next():
    for random in map(Random, SEEDS):
        above, below, own = random_policy(random), random_policy(random), random_pod(random)
        step, expected = step_with(above, below), shaped(own, above, below)
        stamp = stamp_of(step)
        step.shape_pod(random_pod(random), stamp)
        for _ in range(2):
            step.shape_pod(own, stamp)
            assert own == expected


def test_a_damaged_document_is_refused_or_works_and_never_crashes():
    accepted = 0
    for random in map(Random, range(300)):
        sound, policy = random_policy(random), damaged(random_policy(random), random)
        result = checked(policy["invariant_config"], sound, None)
        assert result.allowed != bool(result.reasons)
        with suppress(Refused):
            document = policy_from(policy)
            accepted += 1
            check_saving(document, scope_is_global=False, global_policy=sound)
            check_saving(document, scope_is_global=True, workspace_policies={"interns": sound})
            keys_without_effect_on_pods(policy)
            once = shaped(random_pod(random), policy, sound)
            assert shaped(once, policy, sound) == once
    assert 30 < accepted < 270
