from clusters.scheduler.model import predict
from tests.support.volcano.stops import draw_stops


def test_each_job_that_a_stop_is_for_starts_however_ties_are_broken():
    """In the scene of seed 35, a second job fits only if the first gets one of two equally good nodes."""
    drawn = {seed: found for seed in range(30, 45) if (found := draw_stops(seed, "1.15.1"))}
    assert 35 in drawn
    for seed, (scene, stopped, needed_by) in drawn.items():
        after, config = scene.state().without(stopped), scene.config()
        assert all(needed_by <= predict(after, config, seed=tie).started.keys() for tie in range(100, 110)), seed
