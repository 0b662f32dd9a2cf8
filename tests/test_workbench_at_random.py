"""Two tabs act at random through the real page. The store must end as their users meant."""

import random
import re
from dataclasses import dataclass, field

import pytest
from bench import Window, as_csv, running, service_for
from conftest import varied
from pages import active, press, saved, show, watched_page
from playwright.sync_api import expect
from table_files import TEXTS

pytestmark = pytest.mark.slow
ROWS = 45  # more than the page loads at first
TAGS = ["courier", "invoice", "password", "parcel", "refund"]
MERGES = {"parcel": "courier", "refund": "invoice"}
SERVER = "**/workbench/**"


@dataclass
class Deed:
    tab: object
    before: dict  # for each row or merged tag that it touched
    stands: bool = True
    is_passed_over: bool = False


@dataclass
class Meaning:
    """What the users have said: for each row, yes or no to some tags; and which tags are merged."""

    said: dict = field(default_factory=dict)
    deeds: list = field(default_factory=list)
    last_by: dict = field(default_factory=dict)

    @property
    def tags(self):
        return [tag for tag in TAGS if not self.said.get(tag)]

    def family(self, tag):
        return [tag, *(x for x in MERGES if self.said.get(x) == tag)]

    def verdict(self, row, tag):
        said = self.said.get(row) or {}
        return any(said.get(x) for x in self.family(tag)) or said.get(tag)

    def do(self, tab, new):
        """To agree with another's answer is a deed too, which their undo must spare."""
        new = {
            key: value
            for key, value in new.items()
            if value != self.said.get(key) or (value and self.last_by.get(key, tab) is not tab)
        }
        if new:
            self.deeds.append(Deed(tab, {key: self.said.get(key) for key in new}))
            self.said |= new
            self.last_by |= dict.fromkeys(new, tab)

    def toggled(self, row, tag, is_on):
        said = self.said.get(row) or {}
        if self.verdict(row, tag) is is_on:
            return said
        cleared = {x: False for x in self.family(tag) if x in said and not is_on}
        return said | cleared | {tag: is_on}

    def completed(self, row, tags):
        said = self.said.get(row) or {}
        if all(self.verdict(row, x) is (x in tags) for x in self.tags):
            return said
        return {tag: tag in tags for tag in self.tags}

    def undo(self, tab):
        own = [x for x in self.deeds if x.tab is tab and x.stands and not x.is_passed_over]
        if not own:
            return
        later = self.deeds[next(at for at, x in enumerate(self.deeds) if x is own[-1]) + 1 :]
        spared = {key for x in later if x.stands and x.tab is not tab for key in x.before}
        free = {key: old for key, old in own[-1].before.items() if key not in spared}
        own[-1].stands = own[-1].is_passed_over = not free
        self.said |= free
        self.last_by |= dict.fromkeys(free, tab)


class Tab:
    def __init__(self, page, meaning, chance):
        self.page, self.meaning, self.chance = page, meaning, chance
        self.is_offline = False
        self.clashes = 0
        page.on("dialog", lambda dialog: dialog.accept())  # the warning against leaving

    def aim(self):
        """At one of the first rows, where the other tab works too, or at every row."""
        expect(self.page.locator(".labels li:not(.none)")).to_have_count(len(self.meaning.tags))
        self.page.locator(".row .text").nth(self.chance.randrange(3)).click()
        if self.is_offline or self.chance.random() < 0.6:
            return [active(self.page)]
        self.page.get_by_text("Select all").click()
        self.page.get_by_text(f"{ROWS} selected").wait_for()
        return range(1, ROWS + 1)

    def finish(self, new):
        """If the page tells of a clash, insist, skip those rows, or give up."""
        if not self.is_offline:
            expect(self.page.locator("#saving")).not_to_have_text("Saving…")
            banner = self.page.locator("#alerts .message")
            if banner.count():
                self.clashes += 1
                named = {*map(int, re.findall(r"row (\d+) became", banner.inner_text()))}
                assert named
                choice = self.chance.choice(banner.get_by_role("button").all_inner_texts())
                banner.get_by_text(choice).click()
                kept = {row: said for row, said in new.items() if row not in named}
                new = {"Use mine instead": new, "Skip those rows": kept, "Discard mine": {}}[choice]
            saved(self.page)
        self.meaning.do(self, new)
        press(self.page, "Escape")

    def toggle(self):
        rows, tag = self.aim(), self.chance.choice(self.meaning.tags)
        was_on = self.page.locator(".choice", has_text=tag).evaluate(
            """button => {
                const pressed = button.ariaPressed === "true";
                dispatchEvent.call(document.activeElement, new KeyboardEvent("keydown",
                    { key: button.firstChild.textContent, bubbles: true }));
                return pressed;
            }"""
        )  # in one step, so that the model cannot change its mind in between
        self.finish({row: self.meaning.toggled(row, tag, not was_on) for row in rows})

    def clear(self):
        rows = self.aim()
        self.page.get_by_role("button", name="No tags", exact=True).click()
        self.finish({row: self.meaning.completed(row, []) for row in rows})

    def take_back(self):
        rows = self.aim()
        press(self.page, self.chance.choice(["Delete", "Backspace"]))
        self.finish(dict.fromkeys(rows))

    def merge(self):
        tag = self.chance.choice([*MERGES])
        if tag in self.meaning.tags:
            self.page.get_by_label(f"Edit {tag}").click()
            self.page.get_by_text("Merge…").click()
            self.page.get_by_label("Into").select_option(label=MERGES[tag])
            self.page.get_by_role("button", name="Merge", exact=True).click()
            expect(self.page.locator("dialog")).to_have_count(0)
            self.meaning.do(self, {tag: MERGES[tag]})

    def undo(self):
        press(self.page, "Control+z")
        self.meaning.undo(self)
        if not self.is_offline:
            saved(self.page)

    def reload(self):
        self.page.reload()
        expect(self.page.locator(".row.active")).to_be_focused()

    def outage(self):
        """Requests are lost, or only their replies. The tab may be reloaded meanwhile."""
        self.reload()
        arrives = self.chance.random() < 0.5

        def lose(route):
            if arrives:
                route.fetch()
            route.abort()

        self.page.context.route(SERVER, lose)
        self.is_offline = True
        self.toggle()
        self.chance.choice([self.toggle, self.clear, self.take_back])()
        expect(self.page.locator("#saving")).to_have_text("2 changes not saved")
        if self.chance.random() < 0.5:
            self.page.reload()
            expect(self.page.locator("#saving")).to_have_text("2 changes not saved")
        self.is_offline = False
        self.page.context.unroute_all(behavior="wait")
        saved(self.page)
        self.page.locator(".row").first.wait_for()

    def assert_agrees_with(self, window):
        stored = window.search()
        for row in self.page.locator(".row").evaluate_all("all => all.map(x => +x.dataset.key)"):
            chips = self.page.locator(f".row[data-key='{row}']:not(.active) .chip bdi")
            if row != active(self.page):  # whose guesses are held still until the user moves on
                expect(chips).to_have_text(stored[row][0])
        counts = [str(label["count"]) for label in window.labels.values()]
        expect(self.page.locator(".labels li:not(.none) .count")).to_have_text(counts)
        expect(self.page.locator(".sorting")).to_contain_text(f"{len(window.checked())} checked")


def assert_store_is_as_meant(window, meaning):
    stored = window.search()
    assert [*window.labels] == meaning.tags
    for row, (tags, who) in stored.items():
        assert (who in ("person", "partly")) == bool(meaning.said.get(row)), row
        for tag in meaning.tags:
            assert meaning.verdict(row, tag) in (None, tag in tags), (row, tag)


def test_two_tabs_at_random_leave_what_their_users_meant(browser, tiny, tmp_path):
    chance, meaning = random.Random(0), Meaning()
    moves = ["toggle"] * 9 + ["undo"] * 6 + ["clear", "take_back", "merge", "reload", "outage"] * 2
    chance.shuffle(moves)
    with running(service_for(tiny), tmp_path) as url, watched_page(browser) as first:
        window = Window(url).open(as_csv(varied(TEXTS, ROWS)), TAGS, multi_label=True)
        tabs = [Tab(show(x, window), meaning, chance) for x in (first, first.context.new_page())]
        for move in moves:
            getattr(chance.choice(tabs), move)()
            assert_store_is_as_meant(window, meaning)
        window.assert_download_agrees()
        for tab in tabs:
            tab.assert_agrees_with(window)
    assert sum(tab.clashes for tab in tabs)
    assert not all(deed.stands for deed in meaning.deeds)
