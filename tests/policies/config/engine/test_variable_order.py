import pytest

from policies.config.engine.variable_order import in_dependency_order


@pytest.mark.parametrize(
    ("written", "forced", "order"),
    [
        ("A=$(F) B=$(A) C=1 F=1", "F", "C F A B"),
        ("F=$(A) A=1", "F", "A F"),
        ("A=$(B) B=1 F=1", "F", "A B F"),
        ("A=$$(F) F=1", "F", "A F"),
        ("F=$(F):x A=1", "F", "F A"),
        ("F=$(G) G=$(F) A=1", "FG", "A F G"),
    ],
)
def test_a_variable_follows_those_that_it_refers_to_if_either_is_forced(written, forced, order):
    variables = [dict(zip(("name", "value"), one.split("="), strict=True)) for one in written.split()]
    ordered = in_dependency_order(variables, set(forced))
    assert [one["name"] for one in ordered] == order.split()
    assert in_dependency_order(ordered, set(forced)) == ordered
