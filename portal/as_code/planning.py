"""Turns files into steps, and finds a working order by rehearsing them in a transaction that is rolled back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from django.core.exceptions import ValidationError
from django.db import transaction

from core.db.versioning import saving
from core.documents.credentials import has_hidden
from policies.config.documents import canonical
from portal.as_code.hidden_credentials import with_credentials
from portal.as_code.kinds import DOCUMENT_KINDS
from portal.as_code.kinds.base import Context, Data, Key, Kind, Step, Wanted
from portal.as_code.reading import REFUSALS, Source, messages_of, read_files


@dataclass(frozen=True)
class Change:
    key: Key
    action: str
    diff: str


@dataclass(frozen=True)
class Plan:
    # These commit together.
    first: list[Step]
    # Those that call a cluster, and those that have to wait for one that does.
    then: list[Step]
    changes: list[Change]
    unchanged: int


def plan(context: Context, files: Sequence[Mapping[str, str]]) -> Plan:
    """Raises ValidationError with every problem, each with its file and line."""
    wanted = _read(context, read_files(files, context.problems, prune=context.prune))
    context.problems.raise_any()
    kinds = []
    steps: list[Step] = []
    for kind in DOCUMENT_KINDS.values():
        own = {key: one for key, one in wanted.items() if key.kind == kind.name}
        if own:
            kind.refresh(own)
            kinds.append(kind)
            unwanted = kind.prunable(kind.stored(), own) if context.prune else []
            steps += kind.steps(context, list(own.values()), unwanted)
        elif context.prune and kind.prunable(kind.stored(), own):
            context.warnings.append(f"The input has no {kind.name}, so none is pruned.")
    with transaction.atomic():
        before = _stored(kinds)
        first, _ = _rehearse([step for step in steps if not step.rehearse])
        taken = set(first)
        then, refused = _rehearse([step for step in steps if step not in taken and not step.is_spare])
        after = _stored(kinds)
        transaction.set_rollback(True)
    for step, error in refused.items():
        source = wanted[step.key].source if step.key in wanted else None
        context.problems.lines += [
            source.say(message, path) if source else f"{step.key} cannot be pruned: {message}"
            for path, message in messages_of(error)
        ]
    context.problems.raise_any()
    changed = [key for key in after | before if canonical(before.get(key)) != canonical(after.get(key))]
    changes = [_change(key, before.get(key), after.get(key)) for key in changed]
    return Plan(first, then, changes, unchanged=len(wanted.keys() - set(changed)))


def _read(context: Context, sources: list[Source]) -> dict[Key, Wanted]:
    wanted: dict[Key, Wanted] = {}
    seen: dict[Key, Source] = {}
    stored: dict[Kind, dict[Key, Data]] = {}
    for source in sources:
        with context.problems.at(source):
            document = source.written.value
            kind = _kind_of(document)
            key = kind.identify(context, document)
            if (other := seen.setdefault(key, source)) is not source:
                raise ValidationError(f"{key} is also in {other.file}, line {other.written.line()}.")
            if has_hidden(document.get("spec")):
                if kind not in stored:
                    stored[kind] = kind.stored()
                old = stored[kind].get(key)
                specs = (old["spec"], kind.shown(old)["spec"]) if old else (None, None)
                document = document | {"spec": with_credentials(document["spec"], *specs)}
            wanted[key] = Wanted(key, source, kind.read(context, key, document))
    return wanted


def _kind_of(document: object) -> Kind:
    if not isinstance(document, dict):
        raise ValidationError("Write a mapping with apiVersion, kind, metadata and spec.")
    kind = DOCUMENT_KINDS.get(str(document.get("kind")))
    if kind is None:
        raise ValidationError({"kind": f"Give one of {', '.join(DOCUMENT_KINDS)}."})
    if document.get("apiVersion") != kind.api_version:
        raise ValidationError({"apiVersion": f"The apiVersion of a {kind.name} is {kind.api_version}."})
    return kind


def _rehearse(steps: list[Step]) -> tuple[list[Step], dict[Step, Exception]]:
    """Return the steps that worked, in order, and the errors of the rest. One step may make another possible."""
    done: list[Step] = []
    refused = _try_each([step for step in steps if not step.is_spare], done)
    spare = [step for step in steps if step.is_spare]
    while refused:
        progress = len(done)
        refused = _try_each(list(refused), done)
        if len(done) == progress:
            stuck = {step.key for step in refused}
            spare = list(_try_each([step for step in spare if step.key in stuck], done))
        if len(done) == progress:
            break
    return done, refused


def _try_each(steps: list[Step], done: list[Step]) -> dict[Step, Exception]:
    refused: dict[Step, Exception] = {}
    for step in steps:
        try:
            with saving():
                (step.rehearse or step.run)()
        except REFUSALS as error:
            refused[step] = error
        else:
            done.append(step)
    return refused


def _stored(kinds: list[Kind]) -> dict[Key, Data]:
    return {key: document for kind in kinds for key, document in kind.stored().items()}


def _change(key: Key, before: Data | None, after: Data | None) -> Change:
    old, new = (DOCUMENT_KINDS[key.kind].as_yaml(one).splitlines() if one else [] for one in (before, after))
    diff = unified_diff(old, new, f"portal: {key}", f"files: {key}", lineterm="")
    lines = list(diff) or [f"{key}: a credential differs."]
    return Change(key, "create" if before is None else "delete" if after is None else "update", "\n".join(lines))
