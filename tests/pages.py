"""What the tests of the workbench's page share."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@contextmanager
def watched_page(browser):
    """No script fails in it, and it loads nothing from elsewhere or against the server's policy."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(30_000)
    context.on("weberror", lambda fault: faults.append(fault.error.stack))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda x: "//127.0.0.1:" in x.url or faults.append(x.url))
    yield context.new_page()
    context.close()
    assert not faults


def show(page, window):
    """The window's project, with its first row ready for keys."""
    window.settled()
    page.goto(f"{window.url}/#/project/{window.project}")
    expect(page.locator(".row.active")).to_be_focused()
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, name, role="button", key="Tab"):
    target = page.get_by_role(role, name=name, exact=True).first
    target.wait_for()
    has_focus = target.element_handle()
    for _ in range(80):
        if has_focus.evaluate("element => element === document.activeElement"):
            return
        press(page, key)
    raise AssertionError(f"Tab never reaches {name}")


def use(page, name, role="button", key="Tab"):
    tab_to(page, name, role, key)
    press(page, "Enter")


def active(page):
    return int(page.locator(".row.active").get_attribute("data-key"))


def saved(page):
    expect(page.locator("#saving")).to_have_text("All changes saved")


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        use(page, button)
    chooser.value.set_files(path)


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    page.set_viewport_size({"width": 640, "height": 360})  # the usual window at 200% zoom
    assert page.evaluate("document.documentElement.scrollWidth") <= 640
    for scheme, width, height in [("dark", 360, 740), ("light", 1280, 720)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": height})
        found = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(x => x.violations)")
        assert not [
            (scheme, width, x["id"], [node["html"] for node in x["nodes"]])
            for x in found
            if x["impact"] in ("serious", "critical")
        ]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
