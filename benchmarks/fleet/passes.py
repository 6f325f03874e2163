"""The floor, a first and a steady pass, and how each grows from a tenth of the fleet."""

from dataclasses import dataclass, field
from datetime import timedelta
from statistics import median

from benchmarks.fleet import churn, floor
from benchmarks.fleet.report import Row, progress, spread
from benchmarks.fleet.worker import start_worker

INTERVAL = timedelta(minutes=1)
# Actions' charts are brought up to date in every fifth pass. Two rounds of that give a steadier median than one.
LEAST_STEADY_PASSES = 10
MOST_FIRST_PASSES = 3
MOST_MIB, MOST_GROWTH = 300, 12


@dataclass
class Runs:
    floor: list = field(default_factory=list)
    gzipped: list = field(default_factory=list)
    first: list = field(default_factory=list)
    steady: list = field(default_factory=list)
    unchanged: object = None
    changed_pods: int = 0

    @property
    def peak_mib(self):
        return max(one.peak_mib for one in (*self.first, *self.steady))


def measure(fleet, repeats):
    """The floor is taken between the passes, so that both meet the same machine."""
    runs = Runs()
    firsts = min(repeats, MOST_FIRST_PASSES)
    for repeat in range(1, firsts + 1):
        progress(f"{fleet.pods:,} pods: first pass {repeat} of {firsts}, in a new worker on a new database")
        with fleet.new_portal() as environment, start_worker(environment) as run_pass:
            runs.first.append(run_pass(fleet.now))
            runs.floor.append(floor.curl_seconds(fleet, runs.first[0].lists, fleet.now))
            if repeat == firsts:
                runs.unchanged = run_pass(fleet.now + INTERVAL)
                _steady(fleet, run_pass, runs, max(repeats, LEAST_STEADY_PASSES))
    return runs


def _steady(fleet, run_pass, runs, count):
    for turn in range(count):
        progress(f"{fleet.pods:,} pods: steady pass {turn + 1} of {count}")
        at = fleet.now + (turn + 2) * INTERVAL
        runs.changed_pods = churn.replace_pods(fleet, turn, at - INTERVAL / 2)
        runs.steady.append(run_pass(at))
        runs.floor.append(floor.curl_seconds(fleet, runs.first[0].lists, at))
        runs.gzipped.append(floor.curl_seconds(fleet, runs.first[0].lists, at, gzip_lists=True))


def run(bench):
    fleet = bench.fleet()
    full = measure(fleet, bench.repeats)
    yield Row("The floor: curl", spread(full.floor))
    yield Row("The same with the lists compressed, as a pass takes them", spread(full.gzipped))
    progress("kubectl")
    yield Row("`kubectl get pods -A -o json`, once", f"{floor.kubectl_seconds(fleet):.2f} s")
    yield from _against_the_floor(f"A first pass, {len(full.first)} runs", full.first, full, 3)
    yield from _against_the_floor("A steady pass, 1% of pods replaced", full.steady, full, 1.5)
    yield Row("Actions proposed", ", ".join(f"{count} {kind}" for kind, count in full.first[0].proposed.items()))
    written, changed = _each(full.steady, "rows_written"), full.changed_pods
    yield Row(
        "Rows written",
        f"first pass {full.first[0].rows_written:,}; nothing changed {full.unchanged.rows_written}; "
        f"{changed} pods replaced {spread(written, 'rows', 0)}",
        "in proportion: at most 5 for each pod",
        median(written) <= 5 * changed,
    )
    at_rest = f"{full.first[0].at_rest_mib:.0f} MiB before its first pass"
    yield Row("The worker's peak memory", f"{full.peak_mib:.0f} MiB; {at_rest}", "300 MiB", full.peak_mib <= MOST_MIB)
    if fleet.pods % 10_000 == 0:
        yield from _growth(measure(bench.fleet(fleet.pods // 10), bench.repeats), full, fleet.pods)


def _against_the_floor(what, passes, runs, most):
    ratio = median(_each(passes, "seconds")) / median(runs.floor)
    yield Row(what, f"{spread(_each(passes, 'seconds'))}: {ratio:.2f} times the floor", f"{most} times", ratio <= most)
    stages = ", ".join(f"{stage} {median(one.stages[stage] for one in passes):.2f}" for stage in passes[0].stages)
    yield Row("Its CPU time in the worker, and seconds by stage", f"{spread(_each(passes, 'cpu_seconds'))}; {stages}")


def _growth(small, full, pods):
    sizes = f"{pods // 10:,} to {pods:,} pods"
    counts = {
        name: [round(median(_each(runs.steady, name))) for runs in (small, full)]
        for name in ("kubernetes", "prometheus", "queries")
    }
    told = "Kubernetes {} to {}, Prometheus {} to {}, database {} to {}".format(
        *(n for c in counts.values() for n in c)
    )
    yield Row(f"Requests of a steady pass, {sizes}", told, "only more pages; see the tests")
    for name in ("first", "steady"):
        before, after = (median(_each(getattr(runs, name), "seconds")) for runs in (small, full))
        yield growth(f"Time of a {name} pass, {sizes}", before, after, "s")
    before, after = (runs.peak_mib - runs.first[0].at_rest_mib for runs in (small, full))
    yield growth(f"Memory that passes add, {sizes}", before, after, "MiB", 0)


def growth(what, before, after, unit, digits=2):
    measured = f"{before:.{digits}f} to {after:.{digits}f} {unit}: {after / before:.1f} times"
    return Row(what, measured, f"{MOST_GROWTH} times", after / before <= MOST_GROWTH)


def _each(passes, name):
    return [getattr(one, name) for one in passes]
