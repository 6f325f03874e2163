"""Records what real Volcano does in drawn scenes, and compares the scheduler model with the recordings.

python -m tests.support.volcano.recordings 1000 1330           # these seeds, divided among the releases
python -m tests.support.volcano.recordings 5000 5240 --stops   # the same, for stops by only_when_needed
python -m tests.support.volcano.recordings --examples          # the scenes whose figures the docs give
python -m tests.support.volcano.recordings                     # only print the figures
"""

import argparse
import hashlib
import json
import math
import tempfile
from collections import Counter
from pathlib import Path

from portal.processes import StartFailed
from tests.support.volcano.drawing import draw_scene
from tests.support.volcano.examples import EXAMPLES, example
from tests.support.volcano.player import Player
from tests.support.volcano.programs import PROGRAMS, releases, scheduler_alone
from tests.support.volcano.stops import draw_stops

FOLDER = Path(__file__).parents[2] / "clusters" / "scheduler" / "recordings"
# Volcano breaks ties at random, so a scene is played again while the model's outcome has not come up.
MOST_RUNS = 8
CRASHED = "crashed"


def digest(scene):
    """Shows whether a seed still draws the scene that was recorded."""
    objects = [items for _, items in sorted(scene.objects.items(), key=lambda item: item[0].plural) if items]
    return hashlib.sha256(json.dumps([scene.config_text(), objects], sort_keys=True).encode()).hexdigest()[:8]


def in_words(started, evicted):
    return f"started {' '.join(sorted(started)) or 'none'}; evicted {' '.join(sorted(evicted)) or 'none'}"


def predicted(scene):
    """None if the model declines, even for one gang."""
    prediction = scene.predict()
    if prediction.declined or any(map(prediction.unchecked, prediction.places)):
        return None
    return in_words(prediction.started, {eviction.gang.uid for eviction in prediction.evictions})


def read(file):
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def record(version, seeds, file, play):
    """Completes the file, so that an interrupted command can be given again. An example's name is its seed."""
    rows = {row["seed"]: row for row in read(file)}
    with tempfile.TemporaryDirectory() as scratch, scheduler_alone(version, Path(scratch)) as volcano:
        player = Player(volcano)
        for seed in seeds:
            if row := play(player, seed, version, rows.get(seed)):
                rows[seed] = {"seed": seed, **row}
                file.write_text("".join(json.dumps(one) + "\n" for _, one in sorted(rows.items())))


def play_scene(player, seed, version, earlier):
    scene, outcomes = draw_scene(seed, version), earlier["outcomes"] if earlier else []
    expected = predicted(scene)
    while not outcomes or (expected and expected not in outcomes and len(outcomes) < MOST_RUNS):
        outcomes.append(_play(player, scene))
    return {"scene": digest(scene), "outcomes": outcomes}


def play_stops(player, seed, version, earlier):
    """Each scene is played once. None if nothing would be stopped in it."""
    if earlier or not (found := draw_stops(seed, version)):
        return earlier
    player.load(found.scene)
    before = player.settle()[0]
    player.stop(found.stopped)
    return {"scene": digest(found.scene), "stopped": found.stopped, "before": before, "after": player.settle()[0]}


def play_example(player, name, version, earlier):
    if earlier:
        return earlier
    player.load(scene := example(name, version))
    player.settle()
    return {"scene": digest(scene), "gpus": player.gpus_by_queue()}


def _play(player, scene):
    player.load(scene)
    try:
        return in_words(*player.settle())
    except StartFailed:
        if player.volcano.scheduler.process.poll() is None:
            raise
        return CRASHED


def compare(file):
    """Counts the scenes by result, and lists the seeds of those in which the model differs."""
    version, counts, differing = file.stem.removeprefix("volcano-"), Counter(), []
    for row in read(file):
        scene = draw_scene(row["seed"], version)
        if digest(scene) != row["scene"]:
            raise ValueError(
                f"Seed {row['seed']} no longer draws the scene in {file.name}. Delete it, and record again."
            )
        expected, outcomes = predicted(scene), row["outcomes"]
        counts.update({"scenes": 1, "declined": expected is None, "agree": expected in outcomes})
        counts.update({"agree in the first run": expected == outcomes[0]})
        counts.update({"nothing happens": set(outcomes) == {in_words((), ())}})
        if not all(outcome.endswith(("evicted none", CRASHED)) for outcome in outcomes):
            counts.update({"with evictions": 1, "with evictions, agree": expected in outcomes})
        if expected and expected not in outcomes:
            differing.append(row["seed"])
    return counts, differing


def compare_stops(file):
    """Counts the scenes by result, and lists the seeds of those in which a job that a stop was for did not start."""
    version, counts, differing = file.stem.removeprefix("stops-"), Counter(), []
    for row in read(file):
        found = draw_stops(row["seed"], version)
        if not found or (digest(found.scene), found.stopped) != (row["scene"], row["stopped"]):
            counts.update(["no longer stops the same"])
            continue
        started = set(row["after"]) - set(row["before"])
        counts.update({"scenes": 1, "a job starts": bool(started), "each named job starts": found.needed_by <= started})
        if not found.needed_by <= started:
            differing.append(row["seed"])
    return counts, differing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seeds", type=int, nargs="*", help="the first seed, and the one after the last")
    parser.add_argument("--release", action="append", help="only this one, such as 1.15.1")
    parser.add_argument("--stops", action="store_true", help="record what follows a stop")
    parser.add_argument("--examples", action="store_true", help="record the examples, on each release")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    options = parser.parse_args()
    found = releases(PROGRAMS[:1])
    versions = options.release or list(found)
    if len(options.seeds) not in (0, 2):
        parser.error("Give two seeds: the first, and the one after the last.")
    if options.seeds or options.examples:
        if not versions or not found.keys() >= set(versions):
            parser.error("Put vc-scheduler in $GPUPORTAL_TEST_PROGRAMS/volcano-VERSION.")
        options.folder.mkdir(parents=True, exist_ok=True)
    for place, version in enumerate(versions):
        if options.examples:
            record(version, EXAMPLES, options.folder / f"examples-{version}.jsonl", play_example)
        if seeds := options.seeds and range(*options.seeds):
            each = math.ceil(len(seeds) / len(versions))
            kind, play = ("stops", play_stops) if options.stops else ("volcano", play_scene)
            record(version, seeds[place * each : (place + 1) * each], options.folder / f"{kind}-{version}.jsonl", play)
    for pattern, compared in (("volcano-*.jsonl", compare), ("stops-*.jsonl", compare_stops)):
        for file in sorted(options.folder.glob(pattern)):
            counts, differing = compared(file)
            print(file.stem, dict(counts), "differs in", differing)  # noqa: T201


if __name__ == "__main__":
    main()
