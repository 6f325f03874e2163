import math
import random
from datetime import UTC, datetime, timedelta

import pytest

from clusters.connections.prometheus import Prometheus
from core.errors import Unreachable
from portal.sandbox.metrics import Series, start_metrics
from portal.sandbox.metrics.dcgm import device_series

NOW = datetime.now(UTC).replace(microsecond=0)
END = NOW.timestamp()
both_flavors = pytest.mark.parametrize("flavor", [pytest.param("real", marks=pytest.mark.real), "builtin"])


def peaks(metrics, seconds=8 * 86400):
    results = Prometheus(metrics.url).query(f"max by (a) (max_over_time(m{{}}[{seconds}s]))", at=NOW)
    return {labels["a"]: points[0][1] for labels, points in results}


@both_flavors
def test_samples_and_the_address_outlast_a_restart(flavor, tmp_path):
    with start_metrics(flavor, tmp_path) as first:
        assert first.newest_sample_at() is None
        first.write([Series("m", {"a": "new"}, [(END - 60, 1)])])
        first.write([Series("m", {"a": "a week old"}, [(END - 7 * 86400, 2)])])

    with start_metrics(flavor, tmp_path) as second:
        assert (second.url, second.newest_sample_at()) == (first.url, END - 60)
        assert peaks(second) == {"new": 1, "a week old": 2}
        second.write([Series("m", {"a": "new"}, [(END - 60, 1), (END, 3)])])
        with pytest.raises(ValueError, match="out of order"):
            second.write([Series("m", {"a": "new"}, [(END - 30, 9)])])
        assert peaks(second)["new"] == 3


def test_the_stand_in_survives_a_write_that_a_crash_cut_short(tmp_path):
    with start_metrics("builtin", tmp_path) as metrics:
        metrics.write([Series("m", {"a": "kept"}, [(END, 1)])])
        metrics.write([Series("m", {"a": "cut"}, [(END, 1)])])
    [journal] = tmp_path.glob("*/journal")
    journal.write_bytes(journal.read_bytes()[:-3])

    with start_metrics("builtin", tmp_path) as metrics:
        metrics.write([Series("m", {"a": "later"}, [(END, 1)])])

    with start_metrics("builtin", tmp_path) as metrics:
        assert set(peaks(metrics)) == {"kept", "later"}


@pytest.mark.parametrize("query", ["up", "sum(m)", "max by (a) (max_over_time(m{}[60s])) > 1", " ", "(rate(m{}[9s])"])
def test_the_stand_in_refuses_queries_that_it_does_not_know(tmp_path, query):
    with start_metrics("builtin", tmp_path) as metrics, pytest.raises(Unreachable, match="HTTP 400"):
        Prometheus(metrics.url).query(query, at=NOW)


@pytest.mark.real
@pytest.mark.parametrize("function", ["max_over_time", "min_over_time", "rate"])
def test_the_stand_in_answers_as_prometheus_does(sandbox_metrics, tmp_path, function):
    dice, name, series = random.Random(3), f"compared_{function}", []
    for number in range(12):
        times = sorted(END - back - 0.5 for back in dice.sample(range(7200), dice.randrange(5, 200)))
        values = [dice.uniform(0, 99) if function == "rate" or dice.random() < 0.8 else math.nan for _ in times]
        series.append(Series(name, {"a": str(number % 4), "b": str(number)}, list(zip(times, values, strict=True))))
    query = " or ".join(f"max by (a,c) ({function}({name}{{{only}}}[300s]))" for only in ('b=~"1.*"', 'b!="3",c=""'))

    def answer(metrics):
        metrics.write(series)
        results = Prometheus(metrics.url).query_range(query, end=NOW, step=timedelta(minutes=5), steps=24)
        return {(labels["a"], at): value for labels, points in results for at, value in points}

    expected = answer(sandbox_metrics)
    with start_metrics("builtin", tmp_path) as stand_in:
        assert answer(stand_in) == pytest.approx(expected, nan_ok=True)
    assert len(expected) > 50


@pytest.mark.parametrize(
    ("layout", "pod", "expected"),
    [
        ("exported", "nb-0", {"exported_pod": "nb-0", "pod": "dcgm-exporter-gpu-1"}),
        ("honored", "nb-0", {"pod": "nb-0"}),
        ("honored", "", {"pod": "dcgm-exporter-gpu-1"}),
        ("plain", "", {}),
        ("legacy", "nb-0", {"pod_name": "nb-0", "pod": "dcgm-exporter-gpu-1"}),
    ],
)
def test_each_layout_names_the_pod_as_the_exporter_would(layout, pod, expected):
    labels = device_series("ml", pod, start=NOW, end=NOW, layout=layout)[0].labels

    assert {name: labels[name] for name in ("pod", "exported_pod", "pod_name") if name in labels} == expected
