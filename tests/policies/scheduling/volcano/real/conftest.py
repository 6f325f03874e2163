from contextlib import ExitStack

import pytest

from tests.support.volcano.player import Player
from tests.support.volcano.programs import PROGRAMS, releases, scheduler_alone
from tests.support.volcano.scene import Scene


@pytest.fixture(scope="package")
def player_for(tmp_path_factory):
    """Gives a release's player, with a scene loaded and its scheduler paused. `anew` restarts the scheduler."""
    players = {}

    def get(version, scene=None, *, anew=False):
        if version not in releases(PROGRAMS[:1]):
            pytest.skip(f"Needs vc-scheduler in $GPUPORTAL_TEST_PROGRAMS/volcano-{version}.")
        # An idle scheduler still uses the CPU.
        for other in players.keys() - (set() if anew else {version}):
            players[other].volcano.scheduler.stop()
        if version not in players:
            players[version] = Player(stack.enter_context(scheduler_alone(version, tmp_path_factory.mktemp("volcano"))))
        players[version].load(scene or Scene())
        return players[version]

    with ExitStack() as stack:
        yield get
