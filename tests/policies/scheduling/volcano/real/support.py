from policies.scheduling.volcano.checking import review
from portal.processes import StartFailed
from tests.support.volcano.player import PAUSED
from tests.support.volcano.scene import Scene, tiers_of

OLD, MIDDLE, NEW = "1.7.0", "1.12.2", "1.15.1"
PLAIN, PREEMPT, RECLAIM = (f"enqueue, allocate, {action}backfill" for action in ("", "preempt, ", "reclaim, "))
BASE = ["gang", "predicates", "proportion"]


def template_of(version):
    return version.rpartition(".")[0]


def said(version, text):
    found = review(text, template_of(version))
    return " ".join(finding.message for finding in (*found.errors, *found.warnings))


def config(actions, *tiers):
    return Scene(actions=actions, tiers=tiers_of(*tiers)).config_text()


def plugin(name, arguments):
    return {"name": name, "arguments": arguments}


def off(name, *flags):
    return {"name": name, **{f"enable{flag}": False for flag in flags}}


def survives(player, *texts):
    """Whether the scheduler still runs after it has loaded each in turn."""
    volcano = player.volcano
    try:
        for text in texts:
            volcano.configure(text)
            volcano.run_cycles(2)
    except StartFailed:
        assert volcano.scheduler.process.poll() is not None
        return False
    volcano.configure(PAUSED)
    return True
