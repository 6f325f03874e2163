"""The model and the sandbox, against what real Volcano did. `tests/support/volcano/recordings.py` records it."""

from collections import Counter

import pytest

from tests.support.volcano.drawing import draw_scene
from tests.support.volcano.examples import example
from tests.support.volcano.recordings import FOLDER, compare, compare_stops, digest, in_words, read
from tests.support.volcano.stand_in import stand_in

VERSIONS = ("1.7.0", "1.12.2", "1.15.1")


def totals(kind, compared):
    counts, differing = Counter(), {}
    for version in VERSIONS:
        own, differing[version] = compared(FOLDER / f"{kind}-{version}.jsonl")
        counts.update(own)
    return counts, differing


def test_the_model_names_the_gangs_that_volcano_started_and_evicted():
    counts, differing = totals("volcano", compare)
    assert counts["scenes"] >= 300
    assert counts["declined"] <= 0.1 * counts["scenes"]
    assert counts["agree"] >= 0.95 * (counts["scenes"] - counts["declined"]), differing


def test_after_a_stop_by_only_when_needed_the_job_that_it_was_for_started():
    counts, differing = totals("stops", compare_stops)
    assert counts["no longer stops the same"] == 0, "Delete those lines of the recordings, and record again."
    assert counts["each named job starts"] == counts["scenes"] >= 100, differing


@pytest.mark.parametrize("version", VERSIONS)
def test_the_model_gives_each_queue_the_gpus_that_volcano_gave_it(version):
    rows = read(FOLDER / f"examples-{version}.jsonl")
    assert {row["seed"]: list(row["gpus"].values()) for row in rows} == {
        "weights of 1, 1 and 2": [25, 25, 50],
        "first weight raised, without reclaim": [25, 25, 50],
        "first weight raised, with reclaim": [40, 20, 40],
        "first weight raised, with reclaim and small jobs": [40, 20, 40],
        "two gangs of 56 GPUs": [],
    }
    for row in rows:
        scene = example(row["seed"], version)
        held = {name: use.gpus_after for name, use in scene.predict().queues.items() if use.gpus_after}
        assert (digest(scene), held) == (row["scene"], row["gpus"]), row["seed"]


@pytest.fixture(scope="module")
def sandbox_player(tmp_path_factory):
    with stand_in(tmp_path_factory.mktemp("stand-in")) as player:
        yield player


@pytest.mark.parametrize("name", ["weights of 1, 1 and 2", "first weight raised, with reclaim", "two gangs of 56 GPUs"])
def test_the_sandbox_gives_each_queue_the_gpus_that_volcano_gave_it(sandbox_player, name):
    (row,) = [row for row in read(FOLDER / "examples-1.15.1.jsonl") if row["seed"] == name]
    sandbox_player.load(example(name, "1.15.1"))
    sandbox_player.settle()
    assert sandbox_player.gpus_by_queue() == row["gpus"]


def test_the_sandbox_starts_the_gangs_that_volcano_started(sandbox_player):
    """Only where nothing is evicted. The sandbox does not wait for an evicted pod to leave its node."""
    rows = read(FOLDER / "volcano-1.15.1.jsonl")
    rows = [row for row in rows if all(outcome.endswith("evicted none") for outcome in row["outcomes"])][:12]
    assert len(rows) == 12
    for row in rows:
        sandbox_player.load(draw_scene(row["seed"], "1.15.1"))
        assert in_words(*sandbox_player.settle()) in row["outcomes"], row["seed"]
