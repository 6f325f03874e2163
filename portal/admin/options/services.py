from typing import Any

from core.account_services.workspaces import clean_namespaces
from core.accounts.actor import Actor
from core.audit.audited_edits import Problems, State, assign, commit_edit, reverting
from core.audit.models import Entry
from core.audit.services import Subject
from core.db.versioning import locked, saving
from core.errors import Conflict
from core.options.models import Options

FIELDS = tuple(field.name for field in Options._meta.fields if field.editable and not field.primary_key)
EXEMPT = "config_policy_exempt_namespaces"


def options_for(actor: Actor) -> Options:
    """Return the settings for display. Workspace roles see only their own namespaces in them."""
    options = Options.current()
    if not actor.reads_everything:
        own = actor.namespace_roles.keys()
        options.config_policy_exempt_namespaces = sorted(own & options.config_policy_exempt_namespaces)
    return options


@saving()
def update_options(actor: Actor, *, version: int | None = None, **changes: Any) -> Options:
    actor.require_admin()
    options = locked(Options.current(), version)
    before = _state(options)
    assign(options, changes, FIELDS)
    problems = Problems()
    problems.check_model(options)
    exempt = problems.check(EXEMPT, clean_namespaces, options.config_policy_exempt_namespaces)
    problems.raise_any()
    options.config_policy_exempt_namespaces = exempt
    commit_edit(
        actor, options, Subject("settings", options.uuid, str(options)), before, _state(options), reversible=True
    )
    return options


@saving()
@reverting()
def revert_options(actor: Actor, entry: Entry) -> None:
    # Compared as a subset, since an old entry lacks the settings that were added after it.
    if not (entry.after or {}).items() <= _state(locked(Options.current())).items():
        raise Conflict("The settings have changed since.")
    update_options(actor, **entry.before or {})


def _state(options: Options) -> State:
    return {field: getattr(options, field) for field in FIELDS}
