"""Work that does nothing and holds memory is shown and counted as idle. A memory threshold still spares it."""

from portal.sandbox import manifests


def test_a_notebook_that_only_holds_memory_is_idle_everywhere_and_spared(work, pipeline, people, api_as, client_as):
    work.start("loaded", manifests.stateful_set, use={"compute": 1, "memory": 85})
    work.start("training", manifests.stateful_set, use={"compute": 60, "memory": 85})
    pipeline.run_pass()
    strategy = pipeline.strategy(scope=pipeline.workload("loaded").type, mode="automatic")
    pipeline.run_pass()
    pipeline.execute()
    assert not pipeline.cluster.actions.exists()

    api, browser = api_as(people.admin), client_as(people.admin)
    [idle] = api.get("/api/v1/workloads/?idle=idle").json()["results"]
    [busy] = api.get("/api/v1/workloads/?idle=busy").json()["results"]
    assert (idle["name"], idle["idle"]["state"], idle["idle"]["holds_memory"]) == ("loaded", "idle", True)
    assert (busy["name"], busy["idle"]["state"], busy["idle"]["holds_memory"]) == ("training", "busy", False)
    gpus = api.get("/api/v1/overview/").json()["gpus"]
    assert (gpus["used"], gpus["idle"], gpus["holding_memory"]) == (1, 1, 1)

    spared = f"Idle, but holds 85% of its memory. {strategy.name} spares work that holds 10% or more."
    assert spared in browser.get(f"/admin/ai/workloads/{idle['uuid']}").text
    assert spared in browser.get("/admin/ai/schedule").text
    assert "Idle, holds memory" in browser.get("/admin/ai/workloads?tab=idle").text


def test_memory_alone_does_not_make_work_busy_that_is_too_young_to_judge(work, pipeline):
    work.start(use={"memory": 85})
    pipeline.strategy(duration_hours=4)
    pipeline.run_pass()
    assert (pipeline.workload().idle_state, pipeline.workload().holds_memory) == ("unknown", False)
