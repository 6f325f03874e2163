"""The words in which pages, errors and the audit log speak of an action. They depend on its kind."""

from typing import TYPE_CHECKING, NamedTuple

from clusters.pods.pod import gpus_in_words

if TYPE_CHECKING:
    from actions.models import Action


class Wording(NamedTuple):
    # A list shows the heading, with the place under it.
    heading: str
    place: str
    # How a question or a sentence refers to the action.
    name: str
    noun: str
    short_noun: str
    subject: str
    target_label: str
    # The first sentence of each entry in the audit log.
    done: str
    failed: str
    reverted: str
    not_reverted: str
    # The time at which the cooldown ends follows this.
    failed_until: str
    revert_label: str
    revert_phrase: str
    reverting: str


def of_stop(action: "Action") -> Wording:
    target = action.target
    freed = f", freeing {gpus_in_words(action.gpu_cards)}" if action.gpus else ""
    return Wording(
        heading=f"Stop {action.target_name}",
        place=f"{action.kind_title} in {action.namespace}",
        name=action.target_name,
        noun=f"the stop of {target}",
        short_noun="a stop",
        subject="Its stop",
        target_label="Workload",
        done=f"Stopped {target}{freed}.",
        failed=f"Could not stop {target}.",
        reverted=f"Resumed {target}.",
        not_reverted=f"Could not resume {target}.",
        failed_until="Stopping it failed, and is not tried again before",
        revert_label="Resume",
        revert_phrase=f"resume {target}",
        reverting="Resuming.",
    )


def of_node_change(action: "Action") -> Wording:
    title = action.title
    return Wording(
        heading=title,
        place="",
        name=f"“{title}”",
        noun=f"the change “{title}”",
        short_noun="this change",
        subject="A change to it",
        target_label="Target",
        done=f"{title}: done.",
        failed=f"{title}: failed.",
        reverted=f"Reverted the change “{title}”.",
        not_reverted=f"Could not revert the change “{title}”.",
        failed_until="A change to it failed, so it is left alone until",
        revert_label="Revert",
        revert_phrase=f"revert the change to {action.target}",
        reverting="Reverting.",
    )
