import re

import pytest
import yaml
from playwright.sync_api import expect

from clusters.connections.connect import kube_for
from clusters.volcano.scheduler_config import live_configs
from policies.scheduling.models import SchedulingPolicy
from policies.scheduling.volcano import template
from tests.policies.scheduling.volcano.configs import adding, in_config_map
from tests.support.people import PASSWORD


@pytest.fixture
def editor(live_server, people, cluster, page):
    page.goto(f"{live_server.url}/admin/ai/manage/schedule-config/create")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Name", exact=True).fill("Packed")
    page.wait_for_load_state()
    return page


def tick(page, name):
    return page.get_by_role("checkbox", name=name, exact=True)


def test_the_form_and_the_yaml_follow_each_other(editor, cluster):
    text, version = editor.get_by_label("Configuration (YAML)"), editor.get_by_label("Volcano version template")
    version.select_option("1.10")
    expect(text).to_have_value(template("1.10"))
    expect(tick(editor, "proportion")).not_to_be_checked()

    tick(editor, "preempt").check()
    editor.get_by_label("Run preempt earlier").press("Enter")
    expect(text).to_have_value(re.compile("enqueue, preempt, allocate, backfill"))
    expect(editor.get_by_label("Run preempt earlier")).to_be_focused()
    editor.get_by_label("gang helps to choose victims").check()
    expect(editor.get_by_role("list", name="Warnings")).to_contain_text("Line 5: gang helps to choose")

    pasted = in_config_map(adding("binpak"))
    text.fill(pasted)
    expect(editor.get_by_role("list", name="Errors")).to_contain_text("Line 19: Volcano has no plugin binpak")
    expect(editor.locator(".yaml-marks .tone-danger")).to_have_count(1)
    expect(tick(editor, "preempt")).not_to_be_checked()
    expect(text).to_have_value(pasted)

    editor.get_by_role("button", name="Import from the cluster").click()
    expect(text).to_have_value(live_configs(kube_for(cluster))[0].text)
    editor.get_by_role("button", name="Undo").click()
    expect(text).to_have_value(pasted)
    expect(version).to_have_value("1.10")

    editor.get_by_role("button", name="Line 19:").click()
    editor.keyboard.type("]")
    expect(tick(editor, "gang")).to_be_disabled()
    editor.keyboard.press("Backspace")
    expect(tick(editor, "gang")).to_be_enabled()


def test_nothing_is_lost_to_a_slow_answer_or_a_quick_save(editor):
    text, held = editor.get_by_label("Configuration (YAML)"), []
    editor.route(
        "**/create", lambda route: held.append(route) if route.request.resource_type == "fetch" else route.continue_()
    )

    def next_question():
        while not held:
            editor.wait_for_timeout(20)
        return held.pop()

    resources = editor.get_by_label("binpack.resources", exact=True)
    resources.press_sequentially("nvidia")
    late = next_question()
    editor.keyboard.type(".com/gpu")
    late.continue_()
    next_question().continue_()
    weight = editor.get_by_label("binpack.resources.nvidia.com/gpu")
    expect(weight).to_be_visible()
    expect(resources).to_be_focused()
    expect(resources).to_have_value("nvidia.com/gpu")

    weight.fill("4")
    late = next_question()
    text.press("Control+End")
    editor.keyboard.insert_text("ours: kept")
    late.continue_()
    next_question()
    tick(editor, "reclaim").check()
    editor.get_by_role("button", name="Create Scheduling Policy").click()

    expect(editor.get_by_text("Created Packed.")).to_be_visible()
    saved = yaml.safe_load(SchedulingPolicy.objects.get().config)
    assert (saved["actions"], saved["ours"]) == ("enqueue, allocate, reclaim, backfill", "kept")
    assert saved["tiers"][1]["plugins"][-1]["arguments"] == {
        "binpack.resources": "nvidia.com/gpu",
        "binpack.resources.nvidia.com/gpu": 4,
    }
