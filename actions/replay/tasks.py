from celery import shared_task

from actions.replay import runs


@shared_task(name="core.replay.tasks.run_replay")
def run_replay(replay_id: int) -> None:
    runs.run(replay_id)


@shared_task(name="core.replay.tasks.sweep")
def sweep() -> None:
    runs.sweep()
