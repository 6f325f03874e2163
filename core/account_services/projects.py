from collections.abc import Iterable
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError

from core.account_services.workspaces import clean_namespaces
from core.accounts.actor import Actor
from core.accounts.models import Project, Workspace
from core.audit import services as audit
from core.audit.audited_edits import Problems, State, assign, commit_edit, delete_unless_used, reverting, state_before
from core.audit.models import Entry
from core.db.versioning import locked, saving
from core.errors import Conflict
from core.wording import some_of


@saving()
def create_project(
    actor: Actor, *, name: str, workspace: Workspace, namespaces: Iterable[str] = (), uuid: UUID | None = None
) -> Project:
    actor.require_admin()
    # The workspace's lock guards its namespaces.
    project = Project(name=name, workspace=locked(workspace), uuid=uuid or uuid4())
    names = _validate(project, namespaces)
    project.save()
    _map(project, names)
    summary = f"Created the project {name} in {project.workspace}."
    audit.record(actor, "created", _subject(project), summary, after=_state(project), reversible=True)
    return project


@saving()
def update_project(actor: Actor, project: Project, *, version: int | None = None, **changes: Any) -> Project:
    actor.require_admin()
    locked(project.workspace)
    project = locked(project, version)
    before = _state(project)
    if changes.pop("workspace", project.workspace) != project.workspace:
        # Its policies and its history would pass to another team.
        raise ValidationError({"workspace": "A project cannot move to another workspace. Create one there instead."})
    namespaces = changes.pop("namespaces", before["namespaces"])
    assign(project, changes, ["name"])
    _map(project, _validate(project, namespaces))
    commit_edit(actor, project, _subject(project), before, _state(project), reversible=True)
    return project


@saving()
def delete_project(actor: Actor, project: Project) -> None:
    actor.require_admin()
    locked(project.workspace)
    project = locked(project)
    before = _state(project)
    delete_unless_used(project)
    summary = f"Deleted the project {project} from {project.workspace}."
    audit.record(actor, "deleted", _subject(project), summary, before=before, reversible=True)


@saving()
@reverting()
def revert_project(actor: Actor, entry: Entry) -> None:
    workspace = Workspace.objects.select_for_update().filter(uuid__in=[entry.workspace_uuid]).first()
    if workspace is None:
        raise Conflict(f"The workspace {entry.workspace} has been deleted. Restore it first.")
    project = workspace.projects.filter(uuid=entry.object_uuid).first()
    before = state_before(entry, _state(project) if project else None)
    if project is None:
        create_project(actor, workspace=workspace, uuid=entry.object_uuid, **before)
    elif before:
        update_project(actor, project, **before)
    else:
        delete_project(actor, project)


def _validate(project: Project, namespaces: Iterable[str]) -> list[str]:
    workspace = project.workspace
    problems = Problems()
    problems.check_model(project)
    if "name" not in problems.by_field and workspace.projects.filter(name=project.name).exclude(uuid=project.uuid):
        problems.add("name", f"{workspace} already has a project named {project.name}.")
    names = problems.check("namespaces", clean_namespaces, namespaces) or []
    projects = {namespace.name: namespace.project for namespace in workspace.namespaces.select_related("project")}
    if outside := [name for name in names if name not in projects]:
        problems.add("namespaces", f"Not in the workspace {workspace}: {some_of(outside)}. Add them there first.")
    if taken := [f"{name} ({projects[name]})" for name in names if projects.get(name) not in (None, project)]:
        problems.add("namespaces", f"Already in another project: {some_of(taken)}.")
    problems.raise_any()
    return names


def _map(project: Project, names: list[str]) -> None:
    project.namespaces.exclude(name__in=names).update(project=None)
    project.workspace.namespaces.filter(name__in=names).update(project=project)


def _state(project: Project) -> State:
    return {"name": project.name, "namespaces": sorted(project.namespaces.values_list("name", flat=True))}


def _subject(project: Project) -> audit.Subject:
    return audit.Subject("project", project.uuid, project.name, project.workspace)
