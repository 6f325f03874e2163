import re

import pytest
from playwright.sync_api import expect

from core.accounts.actor import Actor
from core.audit.models import Entry
from portal.sandbox import manifests
from priority.models import PriorityPolicy
from priority.services import update_priority
from tests.support import wait_until

PATH = "/admin/ai/manage/priority-config"
UPPER_NAME = "Display name of the upper level"


@pytest.fixture
def open_as(live_server, page, client_as):
    def sign_in(user, path=PATH):
        session = client_as(user).cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(live_server.url + path)

    return sign_in


def state_of(page, control):
    return page.locator("[data-setting]", has=control).get_by_role("status")


def type_in(control, text):
    control.fill(text)
    control.press("Enter")


def test_each_change_is_saved_at_once(page, open_as, people):
    open_as(people.admin)
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    expect(page.get_by_text("Not applied while both switches are off")).to_be_visible()
    # Both in one go, so that the second is made before the first is answered.
    page.evaluate("document.querySelectorAll('[role=switch]').forEach((control) => control.click())")
    for name in ("GPU priority", "CPU priority"):
        expect(state_of(page, page.get_by_label(name))).to_have_text("Saved")
    expect(page.get_by_text("Not applied while both switches are off")).to_be_hidden()
    inference, name = page.get_by_label("Inference service"), page.get_by_label(UPPER_NAME)
    inference.select_option("high")
    expect(state_of(page, inference)).to_have_text("Saved")
    type_in(name, "<b>First</b>")
    expect(page.locator("option[value=high]")).to_have_text(["<b>First</b>"] * 3)

    saved = PriorityPolicy.current()
    assert (saved.gpu_priority, saved.cpu_priority, saved.defaults["inference_service"]) == (True, True, "high")
    assert Entry.objects.filter(actor="admin", object_type="priority").count() == 4
    page.reload()
    expect(page.get_by_label("CPU priority")).to_be_checked()
    expect(inference).to_have_value("high")
    expect(name).to_have_value("<b>First</b>")


def test_a_failed_save_puts_the_control_back_and_says_why(page, open_as, people, console_errors):
    open_as(people.admin)
    name, gpu, custom = (page.get_by_label(label) for label in (UPPER_NAME, "GPU priority", "Custom service"))
    for typed, why in (("Low", "different names"), ("", "blank")):
        type_in(name, typed)
        expect(state_of(page, name)).to_contain_text(why)
        expect(name).to_have_value("High")

    update_priority(Actor.system(), low_label="Normal")
    gpu.click()
    expect(state_of(page, gpu)).to_contain_text("Not saved. Someone else has changed this policy")
    expect(gpu).not_to_be_checked()
    expect(page.get_by_label("Display name of the lower level")).to_have_value("Normal")

    page.context.set_offline(True)
    custom.select_option("high")
    expect(state_of(page, custom)).to_contain_text("Not saved. The portal could not be reached")
    expect(custom).to_have_value("low")
    page.context.set_offline(False)
    gpu.click()
    expect(state_of(page, gpu)).to_have_text("Saved")

    page.context.clear_cookies(name="sessionid")
    gpu.click()
    expect(state_of(page, gpu)).to_contain_text("You have been signed out")
    expect(gpu).to_be_checked()
    assert PriorityPolicy.current().version == 3
    assert all("Failed to load resource" in error for error in console_errors)
    console_errors.clear()


def test_who_can_evict_whom_follows_each_save(page, open_as, people):
    open_as(people.admin)
    classless = page.locator("#ranking tr", has_text="Training jobs").locator("td").last
    expect(classless).to_have_text("Nothing")
    type_in(page.get_by_label("Value of the lower level"), "-5")
    expect(classless).to_have_text("Low")
    type_in(page.get_by_label("Display name of the lower level"), "<b>Last</b>")
    expect(classless).to_have_text("<b>Last</b>")
    type_in(page.get_by_label("Value of the lower level"), "10")
    expect(page.get_by_label("Value of the lower level")).to_have_value("0")
    expect(page.locator("#priority-warnings")).to_contain_text("saved as 0")
    expect(classless).to_have_text("Nothing")


def test_other_roles_only_read_it(page, open_as, people):
    open_as(people.approver)
    expect(page.locator("#priority [name]")).to_have_count(9)
    expect(page.locator("#priority [name]:enabled")).to_have_count(0)


@pytest.mark.real
def test_after_renaming_high_to_urgent_no_page_still_says_high(
    page, open_as, people, live_server, switched_on, work, pipeline
):
    update_priority(Actor.system(), defaults={"inference_service": "high"})
    work.start()
    work.start("train", manifests.volcano_job, priorityClassName="gpuportal-high")
    work.start("once", manifests.job)
    pipeline.run_pass()
    app, once = (f"/admin/ai/workloads/{pipeline.workload(name).uuid}" for name in ("app", "once"))

    open_as(people.admin, f"{once}/priority")
    expect(page.get_by_text("does not let a Job's priority be changed")).to_be_visible()
    open_as(people.admin, app)
    page.get_by_role("link", name="Change priority").click()
    expect(page.get_by_text("1 pod will restart")).to_be_visible()
    page.get_by_label("High (90)").check()
    page.get_by_role("button", name="Change and restart").click()
    expect(page.get_by_text("Changed the priority of")).to_be_visible()
    wait_until(lambda: [pod["spec"]["priority"] for pod in work.running()] == [90], what="its pod to be replaced")
    assert work.get()["spec"]["template"]["spec"]["priorityClassName"] == "gpuportal-high"
    pipeline.run_pass()

    page.get_by_role("link", name="Priority Policy").click()
    expect(page.get_by_text("Defaults are not applied there.")).to_be_visible()
    type_in(page.get_by_label(UPPER_NAME), "Urgent")
    expect(state_of(page, page.get_by_label(UPPER_NAME))).to_have_text("Saved")
    assert not re.search(r"\bHigh\b", page.locator("body").text_content())

    job = f"/admin/ai/jobs/{pipeline.cluster.jobs.get(name='train').uuid}"
    with_the_name = [PATH, "/admin/ai/workloads", "/admin/ai/jobs", app, f"{app}/priority", job]
    sidebar = [link.get_attribute("href") for link in page.locator(".side-link").all()]
    entries = [f"/admin/ai/audit/{entry.uuid}" for entry in Entry.objects.all()]
    assert len(sidebar) > 8
    for path in dict.fromkeys([*with_the_name, *sidebar, *entries]):
        assert page.goto(live_server.url + path).ok, path
        assert not re.search(r"\bHigh\b", page.content()), path
        assert path not in with_the_name or "Urgent" in page.content(), path
