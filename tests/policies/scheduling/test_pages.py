import re

import yaml
from playwright.sync_api import expect

from tests.policies.scheduling.support import BACKFILLING, BY_HAND, UNTIDY
from tests.support.people import PASSWORD

LIST = "/admin/ai/manage/schedule-config"


def plugin(text, name):
    return next(one for tier in yaml.safe_load(text)["tiers"] for one in tier["plugins"] if one["name"] == name)


def test_a_policy_is_created_enabled_edited_compared_rolled_back_and_disabled(live_server, people, cluster, live, page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def follow(name):
        page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()

    def set_weight(weight):
        page.get_by_label("binpack.weight", exact=True).fill(weight)
        expect(page.get_by_label("Configuration (YAML)")).to_have_value(re.compile(f"binpack.weight: {weight}\n"))

    page.goto(live_server.url + LIST)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    follow("Create Scheduling Policy")
    page.get_by_label("Name", exact=True).fill("Packed")
    page.get_by_label("gang helps to choose victims").uncheck()
    set_weight("10")
    press("Create Scheduling Policy")
    expect(page.locator("#configuration")).to_contain_text("binpack.weight: 10")
    assert live.text == UNTIDY

    follow("Enable")
    expect(page.locator("del").first).to_contain_text("Größe")
    press("Enable")
    expect(page.locator("#status")).to_contain_text("Not confirmed")
    first = live.text
    assert plugin(first, "gang")["enablePreemptable"] is False
    assert plugin(first, "binpack")["arguments"] == {"binpack.weight": 10}

    follow("Edit")
    set_weight("20")
    press("Save and apply")
    expect(page.locator("#history tbody tr")).to_have_count(2)
    assert live.text == first.replace("weight: 10", "weight: 20")

    follow("Compare")
    expect(page.locator("#compare del")).to_have_text("- binpack.weight: 10")
    expect(page.locator("#compare ins")).to_have_text("+ binpack.weight: 20")

    follow("Roll back")
    press("Roll back")
    expect(page.locator("#history tbody tr")).to_have_count(3)
    assert live.text == first

    page.goto(live_server.url + LIST)
    page.get_by_role("button", name="More Actions").click()
    follow("Disable")
    press("Disable")
    expect(page.get_by_role("table")).to_contain_text("Disabled")
    assert live.text == UNTIDY


def test_a_confirmation_does_only_what_it_showed(policies, live, people, client_as):
    pages, policy = client_as(people.admin), policies.create(namespace="research")
    address = f"{LIST}/details/{policy['uuid']}"
    asked = pages.get(f"{address}/enable")
    assert "No scheduler is installed in research" in asked.text
    live.edit(BY_HAND)
    again = pages.post(f"{address}/enable", asked.context["seen"])
    assert "has changed since" in again.text and "tuned by hand" in again.text and live.text == BY_HAND
    pages.post(f"{address}/enable", again.context["seen"])
    assert live.text == policy["config"]
    assert "Disable it before" in pages.get(f"{address}/delete").text

    for step in ("reapply", "adopt"):
        live.edit(f"{BY_HAND}# <b>{step}</b>\n")
        assert f"+ # &lt;b&gt;{step}" in pages.get(f"{address}/status").text
        assert pages.post(f"{address}/{step}", pages.get(f"{address}/{step}").context["seen"]).status_code == 302
        assert policies.get(policy, "status")["state"] == "written"
    assert "nodeorder" in policies.get(policy)["config"]


def test_in_force_shows_the_live_text_until_a_policy_is_enabled(policies, live, people, client_as):
    pages = client_as(people.viewer)
    assert "Größe" in pages.get(f"{LIST}/in-force?cluster=default").text
    assert pages.get(f"{LIST}/in-force?cluster=other").status_code == 404
    policy = policies.enabled()
    assert pages.get(f"{LIST}/in-force?cluster=default")["Location"] == f"{LIST}/details/{policy['uuid']}"


def test_a_stale_page_does_not_claim_to_have_written_the_config_map(policies, live, client_as, people):
    pages, first = client_as(people.admin), policies.enabled()
    second = policies.create("second", BACKFILLING)
    enable = f"{LIST}/details/{second['uuid']}/enable"
    seen = pages.get(enable).context["seen"]
    policies.post(second, "enable")

    for address, sent in ((f"{LIST}/details/{first['uuid']}/disable", {}), (enable, seen)):
        text = pages.post(address, sent, follow=True).text
        assert re.search("is already (disabled|enabled), so nothing was", text)
        assert not re.search("(restored|wrote) the ConfigMap", text)
    assert live.text == policies.get(second)["config"]
