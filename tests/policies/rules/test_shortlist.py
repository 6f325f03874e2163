import random

from policies.rules.matcher import Match, Rule, Shortlist, match
from tests.policies.rules.support import from_key, rules, variables

IDENTIFIERS = [
    f"{source} {key}{value}" for source in ("label", "annotation", "env") for key in "ABC" for value in ("", "=1", "=2")
]


def pod(draw):
    def some():
        return {key: draw.choice("12") for key in draw.sample("ABC", draw.randint(0, 2))}

    container = {"env": variables(**some()) + [from_key("A", "unread", "A")] * (draw.random() < 0.1)}
    if draw.random() < 0.1:
        container["envFrom"] = [{"configMapRef": {"name": "unread"}}]
    spec = {draw.choice(["containers", "initContainers"]): [container]}
    return {"metadata": {"labels": some() or None, "annotations": some()}, "spec": spec}


def test_it_keeps_in_order_every_rule_that_may_match_and_drops_many_others():
    draw = random.Random(1)

    def alternative():
        return " & ".join(draw.sample(IDENTIFIERS, draw.randint(1, 2)))

    catalog = [
        Rule.of(str(n), "rule", "batch", "", n, rules(*(alternative() for _ in range(1 + n % 2)))) for n in range(40)
    ]
    shortlist, kept, outcomes = Shortlist(catalog), 0, set()
    for _ in range(200):
        pods = [pod(draw) for _ in range(draw.randint(1, 2))]
        found = {rule: match(rule, pods, {}).match for rule in catalog}
        listed = shortlist.for_pods(pods)
        assert [rule for rule in listed if found[rule]] == [rule for rule in catalog if found[rule]]
        kept += len(listed)
        outcomes.update(found.values())
    assert outcomes == set(Match)
    assert kept < 0.7 * 200 * len(catalog)
