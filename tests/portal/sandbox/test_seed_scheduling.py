from core.accounts.actor import Actor
from policies.scheduling.models import SchedulingPolicy
from portal.sandbox.seed_policies import seed_scheduling


def test_the_examples_are_disabled_and_one_has_versions_to_compare(cluster):
    seed_scheduling(Actor.system())
    examples = SchedulingPolicy.objects.all()
    assert [(policy.enabled, policy.versions.count()) for policy in examples] == [(False, 2), (False, 1)]
    assert "binpack.resources.nvidia.com/gpu: 5" in examples[0].config and "preempt," in examples[1].config
