"""Follows a portal's links in a browser, and notes what is wrong with each kind of page."""

from collections import deque
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve
from django.views.generic import TemplateView

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1440, "height": 900}
# The other rules depend on neither the theme nor the width.
RULES_OF_LOOK = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
SERIOUS_FINDINGS = """async ([context, options]) => {
  const quick = { preload: false, selectors: false, resultTypes: ["violations"] };
  const { violations } = await axe.run(context, { ...quick, ...options });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}"""
# axe is slow, so it is spared the rows and pages that hold no new shape of element. This returns the page's shapes.
DROP_REPEATED_ROWS = """within => {
  const shape = (one) => [
    one.parentElement?.classList, one.tagName, one.classList, one.getAttributeNames(),
    one.labels?.length, !one.textContent.trim(),
  ].join(" ");
  const shapes = (root) => [root, ...root.querySelectorAll(":not(svg *)")].map(shape);
  const seen = new Set();
  for (const row of document.querySelectorAll("tbody > tr, .rows > li")) {
    const fresh = shapes(row).filter((one) => !seen.has(one));
    if (!fresh.length) row.remove();
    for (const one of fresh) seen.add(one);
  }
  return [...new Set(shapes(document.querySelector(within)))];
}"""


def view_of(url):
    return getattr(resolve(urlsplit(url).path).func, "view_class", object)


class Walk:
    def __init__(self, page, console_errors):
        self.page, self.console_errors = page, console_errors
        self.axe_source = Axe().axe_script
        self.faults, self.seen, self.shapes = [], set(), set()
        page.emulate_media(reduced_motion="reduce")

    def follow_links(self, *starts):
        """Opens each start, and then one address of each other view that a link leads to."""
        waiting = deque(starts)
        self.seen |= set(map(view_of, starts))
        while waiting:
            self.page.goto(waiting.popleft())
            self.seen.add(view_of(self.page.url))
            self._settle()
            for link in self.page.evaluate("[...document.querySelectorAll('a[href^=\"/\"]')].map(link => link.href)"):
                if (view := view_of(link)) not in self.seen and issubclass(view, TemplateView):
                    self.seen.add(view)
                    waiting.append(link)
            if self.inspect():
                self._send_incomplete_form()

    def press(self, button):
        """For a page that only a form leads to."""
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=button, exact=True).click()
        self.inspect(f"after {button}")

    def inspect(self, state="", within="main"):
        """Returns whether the page had anything that no earlier one had."""
        self._settle()
        fresh = set(self.page.evaluate(DROP_REPEATED_ROWS, within)) - self.shapes
        self.shapes |= fresh
        found = [*(self._findings(within) if fresh else ()), *self.console_errors]
        self.faults += [f"{urlsplit(self.page.url).path} {state}: {one}" for one in found]
        self.console_errors.clear()
        return bool(fresh)

    def _findings(self, within):
        page = self.page
        page.evaluate(self.axe_source)
        found = page.evaluate(SERIOUS_FINDINGS, [within, {}])
        self._show("dark", PHONE)
        found += [f"dark phone, {one}" for one in page.evaluate(SERIOUS_FINDINGS, [within, {"runOnly": RULES_OF_LOOK}])]
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            found.append("it is wider than a phone")
        self._show("light", DESKTOP)
        return found

    def _send_incomplete_form(self):
        required = self.page.locator("main form[method=post] input[required]:enabled:is([type=text], [type=number])")
        if required.count():
            required.first.fill("")
            with self.page.expect_navigation():
                required.first.press("Enter")
            assert self.page.locator("[aria-invalid=true]").count(), self.page.url
            self.inspect("with errors")

    def _settle(self):
        self.page.wait_for_function("() => !document.querySelector('.htmx-request, .htmx-settling')")

    def _show(self, theme, size):
        self.page.set_viewport_size(size)
        self.page.emulate_media(color_scheme=theme)
        self.page.wait_for_function("theme => document.documentElement.dataset.bsTheme === theme", arg=theme)
        # Colours would otherwise be measured halfway from one theme to the other.
        self.page.wait_for_function("() => !document.getAnimations().some(one => one instanceof CSSTransition)")
