from datetime import UTC, datetime

from core.accounts.actor import Actor
from policies.rules.matcher import Match, match
from policies.rules.models import PolicyRule
from portal.sandbox import demo, manifests
from portal.sandbox.seed_policies import seed_policy_rules


def test_the_first_example_rule_tags_two_of_the_example_deployments(db):
    seed_policy_rules(Actor.system())
    rule, now = PolicyRule.objects.first().parsed, datetime.now(UTC)
    served = {
        one.name: one.manifest(now)["spec"]["template"] for one in demo.RUNNING if one.build is manifests.deployment
    }
    assert [name for name, pod in served.items() if match(rule, [pod], {}).match == Match.YES] == [
        "chat-70b",
        "reranker",
    ]
