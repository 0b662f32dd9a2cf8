"""A first run elsewhere: in Firefox, and on a machine that has yet to download its model."""

import hashlib
import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from bench import Window, as_csv, running, service_for
from conftest import read_csv, wait_until
from firefox import CONTROL, ENTER, firefox
from huggingface_hub import constants, hf_api
from pages import use, watched_page
from playwright.sync_api import expect
from table_files import TEXTS

from sortal._engines.encoders import settings

pytestmark = pytest.mark.slow
COMMIT = "c" * 40


def test_the_main_path_in_firefox(tiny, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    with running(service_for(tiny), tmp_path / "work") as url, firefox(program, tmp_path) as page:
        a = Window(url)
        a.preview("in.csv", as_csv(TEXTS))  # no file dialog can be driven, so it is sent from here
        page.command("Navigate", url=f"{url}/#/open/{a.file['upload']}/in.csv")
        page.click("//button[.='Start' and not(@disabled)]")
        page.click("//textarea")
        page.press(*"billing, delivery", ENTER)
        page.find("//*[contains(@class, 'chip')]")
        page.click("//option[.='In file order']")
        page.find("//li[1][@data-key='1']/following-sibling::li[1][@data-key='2']")
        page.click("//li[@data-key='2']/p[contains(@class, 'text')]")
        page.press("2", "1")
        page.find("//strong[.='2 checked']")
        page.command("Refresh")
        page.find("//strong[.='2 checked']")
        page.press(CONTROL + "z")
        page.find("//strong[.='1 checked']")
        page.click("//a[.='Counts']")
        page.find("//table//bdi[.='delivery']")
        for step, what in (("Download", "Your file, sorted"), ("Report", "Report")):
            page.click(f"//nav/a[.='{step}']")
            page.click(f"//button[@aria-label='Download: {what}']")
            page.find("//p[starts-with(., 'Downloaded')]")
        report = tmp_path / "in-report.html"
        wait_until(lambda: report.exists() and "</html>" in report.read_text("utf-8"))
    rows = read_csv(tmp_path / "in-sorted.csv")
    assert [(x["id"], x["predicted"]) for x in rows if x["decided_by"] == "person"] == [
        ("2", "delivery")
    ]


@contextmanager
def hub_with(folder):
    """A stand-in for the model hub. It is down until `is_up`, and then waits for `may_send`."""
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = urlsplit(self.path).path
            if "/resolve/" in path:
                hub.may_send.wait(120)
                body = files[path.rsplit("/", 1)[1]]
            elif "/tree/" in path:
                listed = [{"path": name, "size": len(data)} for name, data in files.items()]
                body = json.dumps([x | {"type": "file", "oid": COMMIT} for x in listed]).encode()
            else:
                siblings = [{"rfilename": name} for name in files]
                body = json.dumps({"id": "a/tiny", "sha": COMMIT, "siblings": siblings}).encode()
            self.send_response(200 if hub.is_up else 503)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.is_up, hub.may_send = False, threading.Event()
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.may_send.set()
        hub.shutdown()


def test_a_first_download_of_a_model_and_its_failure(browser, tiny, tmp_path, monkeypatch):
    with hub_with(tiny["encoder"]) as hub, watched_page(browser) as page:
        address = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        file_address = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", file_address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "models"))
        monkeypatch.setitem(settings._ALIASES, "multilingual", "a/tiny")
        with running(service_for(tiny), tmp_path / "work") as url:
            a = Window(url).open(as_csv(TEXTS), multilingual=True)  # which takes another model
            page.goto(f"{url}/#/project/{a.project}")
            expect(page.locator("main [role=alert]").last).to_contain_text("busy or down")
            expect(page.locator(".row").first).to_contain_text("Not sorted yet")
            hub.is_up = True
            use(page, "Try again", key="Shift+Tab")
            expect(page.locator(".verdict")).to_contain_text("has to download its model")
            hub.may_send.set()
            expect(page.locator(".chip").first).to_be_visible()
            expect(page.get_by_text("busy or down")).to_have_count(0)
    assert [*tmp_path.glob("models/models--a--tiny/snapshots/*/model.safetensors")]
