"""Jobs and CronJobs. Schedules are read in UTC, and a missed run is not made up for."""

from datetime import UTC, datetime

from clusters.kube.resources import CRON_JOB, JOB, POD, Manifest
from portal.sandbox.controllers.pods import count_phases, create_pod, is_active
from portal.sandbox.controllers.view import View, for_each, name, status, uid, with_condition
from portal.sandbox.manifests import object_reference, timestamp

SCHEDULE_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def _is_over(job: Manifest) -> bool:
    return any(condition["type"] in ("Complete", "Failed") for condition in status(job).get("conditions", []))


@for_each(JOB)
def jobs(view: View, job: Manifest) -> None:
    spec, pods = job["spec"], view.owned(POD, job)
    counts, active = count_phases(pods), list(filter(is_active, pods))
    conditions = status(job).get("conditions", [])
    remaining = spec.get("completions", spec["parallelism"]) - counts["Succeeded"]
    changes: Manifest = {"active": len(active) or None, "ready": counts["Running"]}
    wanted = 0
    if not _is_over(job):
        changes |= {"succeeded": counts["Succeeded"] or None, "failed": counts["Failed"] or None}
        if counts["Failed"] > spec["backoffLimit"]:
            conditions = with_condition(conditions, "Failed", True, reason="BackoffLimitExceeded")
        elif counts["Succeeded"] and remaining <= 0:
            conditions = with_condition(conditions, "Complete", True, reason="CompletionsReached")
            changes["completionTime"] = timestamp()
        elif spec["suspend"]:
            conditions = with_condition(conditions, "Suspended", True, reason="JobSuspended")
            changes["startTime"] = None
        else:
            if any(condition["type"] == "Suspended" for condition in conditions):
                conditions = with_condition(conditions, "Suspended", False, reason="JobResumed")
            changes["startTime"] = status(job).get("startTime") or timestamp()
            wanted = min(spec["parallelism"], remaining)
    view.delete_all(POD, active[wanted:])
    marks = {"batch.kubernetes.io/job-name": name(job), "batch.kubernetes.io/controller-uid": uid(job)}
    for _ in range(wanted - len(active)):
        metadata = {"generateName": f"{name(job)}-", "labels": {"job-name": name(job), **marks}}
        create_pod(view, job, spec["template"], metadata)
    view.set_status(JOB, job, {**changes, "conditions": conditions or None})


@for_each(CRON_JOB)
def cron_jobs(view: View, cron_job: Manifest) -> None:
    spec = cron_job["spec"]
    active = [job for job in view.owned(JOB, cron_job) if not _is_over(job)]
    minute = datetime.now(UTC).replace(second=0, microsecond=0)
    last_run = status(cron_job).get("lastScheduleTime", cron_job["metadata"]["creationTimestamp"])
    is_held = spec["suspend"] or (active and spec["concurrencyPolicy"] == "Forbid")
    if not is_held and timestamp(minute) > last_run and _is_due(spec["schedule"], minute):
        if spec["concurrencyPolicy"] == "Replace":
            view.delete_all(JOB, active)
        view.set_status(CRON_JOB, cron_job, {"lastScheduleTime": timestamp(minute)})
        template = spec["jobTemplate"]
        metadata = template.get("metadata", {}) | {"name": f"{name(cron_job)}-{int(minute.timestamp()) // 60}"}
        active.append(view.create(JOB, cron_job, metadata, spec=template["spec"]))
    view.set_status(CRON_JOB, cron_job, {"active": [object_reference(job) for job in active] or None})


def _is_due(schedule: str, minute: datetime) -> bool:
    from celery.schedules import crontab

    due = crontab.from_string(SCHEDULE_NAMES.get(schedule, schedule))
    on_this_day = minute.day in due.day_of_month and minute.isoweekday() % 7 in due.day_of_week
    return on_this_day and minute.month in due.month_of_year and minute.hour in due.hour and minute.minute in due.minute
