"""Asking, deciding and ending. Each change commits together with its audit entry and its messages."""

from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from actions.notifications import outbox, personal
from actions.notifications.messages import Message, address, plain
from actions.notifications.models import Channel, Topic
from actions.records import when
from core.accounts.actor import Actor, require
from core.accounts.models import Workspace
from core.audit import services as audit
from core.audit.audited_edits import Problems
from core.errors import Conflict
from policies.requests.kinds import REQUEST_KINDS, Kind, Preview
from policies.requests.models import GRANTED, OPEN, Request, RequestState, may_decide, workspaces_to_ask_for

OBJECT_TYPE = "request"
# Each kind takes some of these.
KIND_FIELDS = ("cluster", "queue", "resource", "gpus", "workload")
MAX_DAYS_AHEAD = 366
MAX_GPUS = 1_000_000
MAX_REASON_LENGTH = 1000
MAX_OPEN = 100
ONLY_MEMBERS = "Only a workspace's members may make a request for it."


def create_request(
    actor: Actor,
    *,
    kind: str,
    workspace: str,
    reason: str,
    ends_at: datetime,
    starts_at: datetime | None = None,
    **fields: Any,
) -> Request:
    require(actor.is_admin or bool(actor.workspace_roles), ONLY_MEMBERS)
    now, problems = timezone.now(), Problems()
    found = workspaces_to_ask_for(actor).filter(name=workspace).first()
    if found is None:
        problems.add("workspace", "You are in no workspace of this name.")
    if kind not in REQUEST_KINDS:
        problems.add("kind", f"Give one of: {', '.join(REQUEST_KINDS)}.")
    if not reason.strip() or len(reason) > MAX_REASON_LENGTH:
        problems.add("reason", f"Say why, in up to {MAX_REASON_LENGTH:,} characters.")
    if ends_at <= now:
        problems.add("ends_at", "This is in the past. Give a time in the future.")
    elif ends_at > now + timedelta(days=MAX_DAYS_AHEAD):
        problems.add("ends_at", f"Give a time within {MAX_DAYS_AHEAD} days. For longer, ask to change the limit.")
    elif starts_at and starts_at >= ends_at:
        problems.add("starts_at", "The start must be before the end.")
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    if kind in REQUEST_KINDS:
        _check_fields(REQUEST_KINDS[kind], given, problems)

    request = Request(kind=kind, reason=reason.strip(), ends_at=ends_at, requester=actor.user, requested_by=actor.name)
    request.starts_at = starts_at if starts_at and starts_at > now else None
    if found and problems.by_field.keys() <= {"reason", "ends_at", "starts_at"}:
        for name, value in (given | {"workspace": found}).items():
            setattr(request, name, value)
        try:
            request.title = REQUEST_KINDS[kind].check(actor, request)
        except ValidationError as error:
            error.update_error_dict(problems.by_field)
    problems.raise_any()
    return _save_new(actor, request)


def approve(actor: Actor, request: Request, comment: str = "") -> None:
    _require_decider(actor)
    require(not request.is_from(actor), "You cannot approve your own request. Ask another admin or an approver.")
    _require_waiting(request)
    try:
        REQUEST_KINDS[request.kind].check(actor, request)
    except ValidationError as error:
        raise Conflict(f"This cannot be approved as things are now. {' '.join(error.messages)}") from None
    with transaction.atomic():
        request, now = _require_waiting(_locked(request)), timezone.now()
        request.granted_from, request.granted_until = max(now, request.starts_at or now), request.ends_at
        request.decided_by, request.comment = actor.name, comment
        state = RequestState.ACTIVE if request.granted_from == now else RequestState.APPROVED
        _move(actor, request, state, "approved", f"It applies {_period(request)}.", comment)


@transaction.atomic
def reject(actor: Actor, request: Request, comment: str = "") -> None:
    _require_decider(actor)
    request = _require_waiting(_locked(request))
    request.decided_by, request.comment = actor.name, comment
    _move(actor, request, RequestState.REJECTED, "rejected", "Nothing was changed.", comment)


@transaction.atomic
def revoke(actor: Actor, request: Request, comment: str = "") -> None:
    """End a request early, or cancel one that has not started."""
    who = "Only its author, an admin of its workspace, an approver or a platform admin may revoke a request."
    require(request.may_be_revoked_by(actor), who)
    request, now = _locked(request), timezone.now()
    if not request.is_open:
        raise Conflict(f"This request is already {_closed_as(request)}.")
    if request.granted_from and request.granted_from <= now:
        request.granted_until, result = now, "It no longer applies. Running work goes on."
    else:
        request.granted_from, request.granted_until, result = None, None, "It never applied."
    _move(actor, request, RequestState.REVOKED, "revoked", result, comment)


def preview(actor: Actor, request: Request) -> Preview:
    if not request.is_open:
        return Preview([f"This request is {_closed_as(request)}, so it changes nothing."])
    return REQUEST_KINDS[request.kind].preview(actor, request)


def problem_of(actor: Actor, request: Request) -> str:
    return REQUEST_KINDS[request.kind].problem(actor, request)


def advance() -> None:
    """Record the starts and ends that are due. A request applies by its times, whether or not this has run."""
    now = timezone.now()
    due = Q(state__in=OPEN, ends_at__lte=now) | Q(state=RequestState.APPROVED, granted_from__lte=now)
    for pk in Request.objects.filter(due).order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            # Another worker, or a person, may have moved it since.
            for request in Request.objects.select_for_update().filter(due, pk=pk):
                if request.ends_at > now:
                    step = RequestState.ACTIVE, "started", f"It applies until {when(request.ends_at)}."
                elif request.state in GRANTED:
                    step = RequestState.ENDED, "ended", "It no longer applies. Running work goes on."
                else:
                    step = RequestState.EXPIRED, "expired", "Nobody decided on it before its end."
                _move(Actor.system(), request, *step)


def _check_fields(kind: Kind, given: dict[str, Any], problems: Problems) -> None:
    for name in kind.required:
        if name not in given:
            problems.add(name, "This field is required.")
    for name in given:
        if name not in (*kind.required, *kind.optional):
            problems.add(name, f"A request of the kind {kind.name} does not take this field.")
        elif name == "gpus" and not 1 <= given[name] <= MAX_GPUS:
            problems.add(name, f"Give a whole number from 1 to {MAX_GPUS:,}.")


@transaction.atomic
def _save_new(actor: Actor, request: Request) -> Request:
    workspace = Workspace.objects.select_for_update().filter(pk=request.workspace_id).first()
    if workspace is None:
        raise Conflict(f"The workspace {request.workspace} has been deleted.")
    if workspace.requests.filter(state__in=OPEN).count() >= MAX_OPEN:
        raise Conflict(f"{workspace} has {MAX_OPEN} open requests, which is the limit. Revoke one first.")
    request.save()
    summary = f"Asked for “{request}” for the workspace {workspace}, {_period(request)}."
    audit.record(actor, "created", _subject(request), summary, after=_state(request), comment=request.reason)
    title = f"{actor.name} asks for {workspace}: {request}"
    _notify(Q(workspace=workspace) | Q(workspace=None), request, title, summary, request.reason)
    return request


def _move(actor: Actor, request: Request, state: RequestState, verb: str, result: str, comment: str = "") -> None:
    before, request.state = {"state": request.state}, state
    request.save()
    happened = verb if verb in ("started", "ended", "expired") else f"was {verb}"
    summary = f"The request “{request}” of the workspace {request.workspace} {happened}. {result}"
    approved_by = request.decided_by if request.granted_from else ""
    subject, after = _subject(request), {"state": state}
    audit.record(actor, verb, subject, summary, before=before, after=after, comment=comment, approved_by=approved_by)
    message = _notify(Q(workspace=request.workspace), request, f"Request {verb}: {request}", summary, comment)
    if request.requester_id and not request.is_from(actor):
        personal.tell(personal.Reader(request.requester_id, request.workspace_id), message)
    if request.granted_from and state != RequestState.APPROVED:
        REQUEST_KINDS[request.kind].on_change()


def _notify(audience: Q, request: Request, title: str, summary: str, comment: str) -> Message:
    link = address("request-detail", str(request.uuid))
    paragraphs = [plain(summary), *([f"“{plain(comment)}”"] if comment else []), f"Details: {link}"]
    message = Message(Topic.REQUEST, plain(title, 200), paragraphs)
    outbox.write(Channel.objects.filter(audience, enabled=True), message)
    return message


def _require_decider(actor: Actor) -> None:
    require(may_decide(actor), "Only a platform admin or an approver may decide on a request.")


def _require_waiting(request: Request) -> Request:
    if not request.is_waiting:
        raise Conflict(f"This request is already {'approved' if request.is_open else _closed_as(request)}.")
    return request


def _closed_as(request: Request) -> str:
    return "past its end" if request.state in (*OPEN, RequestState.ENDED) else request.state


def _locked(request: Request) -> Request:
    current = Request.objects.select_for_update().filter(pk=request.pk).first()
    if current is None:
        raise Conflict("This request was deleted with its workspace or its cluster.")
    return current


def _period(request: Request) -> str:
    start = request.starts_at and request.starts_at > timezone.now() and f"from {when(request.starts_at)} "
    return f"{start or ''}until {when(request.ends_at)}"


def _state(request: Request) -> dict[str, Any]:
    own = {name: value for name in KIND_FIELDS if name != "cluster" and (value := getattr(request, name))}
    return {"kind": request.kind, **own, "starts_at": request.starts_at, "ends_at": request.ends_at}


def _subject(request: Request) -> audit.Subject:
    cluster = request.cluster.name if request.cluster else ""
    return audit.Subject(OBJECT_TYPE, request.uuid, request.title, request.workspace, cluster)
