from dataclasses import replace

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from clusters.nodes.gpu_layout import MOST_CARDS, allocated_percent, layout_of
from tests.clusters.nodes.drawn import A100, GPU, host, user

SHARED, SMALL, LARGE = f"{GPU}.shared", "nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"


def sketch(drawn):
    """Each card as its kind, then a user's index or a dot for each part."""
    return [
        f"{card['kind']} " + "".join("." if part["user"] is None else str(part["user"]) for part in card["parts"])
        for card in layout_of(drawn)["cards"]
    ]


@pytest.mark.parametrize(
    ("drawn", "cards"),
    [
        (host("n", user("b"), user("a", 2), gpus=4), ["whole 0", "whole 0", "whole 1", "whole ."]),
        (host("n", user("a", 1, SMALL), offers={GPU: 1, SMALL: 3}), ["mig 0..", "whole ."]),
        (host("n", user("a", 1, SHARED), offers={GPU: 0, SHARED: 4}), ["time-sliced 0.", "time-sliced .."]),
        (host("n", user("a"), gpus=1, offers={GPU: 3}, labels={f"{GPU}.replicas": "3"}), ["time-sliced 0.."]),
        (host("n", user("a"), gpus=1, offers={GPU: 4}), ["vgpu 0..."]),
        (host("n", offers={GPU: 0, "volcano.sh/vgpu-number": 4}), ["vgpu ..", "vgpu .."]),
        (host("n", user("a"), gpus=4, model=f"{A100}-MIG-3g.20gb"), ["mig 0.", "mig .."]),
        (host("n", gpus=1, model="Future", offers={GPU: 0, SMALL: 2}), ["mig .."]),
        (host("n", user("a"), offers={GPU: 0}), []),
    ],
    ids=["whole", "mixed", "renamed", "not renamed", "HAMi", "Volcano", "single", "unknown model", "plugin down"],
)
def test_each_way_of_dividing_cards_is_drawn(drawn, cards):
    assert sketch(drawn) == cards


def test_slices_stand_at_their_placements_on_the_known_layout():
    drawn = host("n", user("a", 1, LARGE), offers={GPU: 0, SMALL: 1, LARGE: 1})
    picture = layout_of(drawn)
    assert [[(p["profile"], p["start"], p["size"]) for p in card["parts"]] for card in picture["cards"]] == [
        [("3g.20gb", 0, 4), ("1g.5gb", 4, 1)]
    ]
    assert picture["users"][0]["holds"] == "1 \N{MULTIPLICATION SIGN} 3g.20gb"
    assert allocated_percent(drawn, 1) == 50
    assert sketch(replace(drawn, layout=(("1g.5gb",), ("3g.20gb",)))) == ["mig .", "mig 0"]
    assert sketch(replace(drawn, layout=(("7g.40gb",),))) == ["mig 0."]


def test_a_node_that_claims_endless_gpus_is_cut_short():
    assert len(sketch(host("n", user("a", 10**6), gpus=10**12, offers={SMALL: 10**12}))) == MOST_CARDS


@pytest.mark.parametrize(
    ("monthly", "said"),
    [
        (["8760.0000", "26280.00"], "$8,760 becomes $26,280 Difference a month $17,520 more"),
        (["8760", "0"], "$8,760 becomes $0 Difference a month $8,760 less"),
        (["8760", None], "$8,760 becomes Unknown Difference a month Unknown: a node group has no price"),
    ],
)
def test_a_comparison_marks_new_and_removed_nodes_and_gives_the_cost(monthly, said):
    comparison = {
        "before": [layout_of(host("old", user("<i>")))],
        "after": [layout_of(host("fresh", user("<i>")))],
        **{"nodes": [1, 1], "monthly_dollars": monthly, "moves": ["It moves."], "downtime": "It waits."},
    }
    html = render_to_string("nodes/comparison.html", {"comparison": comparison})
    text = " ".join(strip_tags(html.replace("><", "> <")).split())
    assert said in text
    assert "old NVIDIA A100 SXM4 40GB Removed" in text and "fresh NVIDIA A100 SXM4 40GB New" in text
    assert "It moves." in text and "It waits." in text
    assert "<i>" not in html and "style=" not in html
