"""The dashboard in headless Chromium. Every test also fails on a console error or a request that leaves the site."""

import json
import os
import shutil
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from legoflow_curator.dataset.dashboard.refresh import build_dashboard, refresh_dashboard
from legoflow_curator.dataset.dashboard.serve import open_server
from legoflow_curator.dataset.publish import publish_tasks
from legoflow_curator.dataset.rejections import Rejection, editing_rejections
from legoflow_curator.domain.ledger import Outcome, Usage
from legoflow_curator.domain.outcome import Reason, Status
from legoflow_curator.runs.figures import read_funnel
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.evidence import read_evidence, write_evidence
from legoflow_curator.tasks.metadata import update_metadata, write_score
from legoflow_curator.workspace import Workspace
from tests.support.datasets import make_task, mark_verified, patch, write_jsonl

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="document.title=1"></script><b>{{ 7*7 }}</b>'
BAR = """([key, label]) => {
  const chart = Chart.getChart(document.querySelector(`#facet-${key} canvas`));
  return chart.getDatasetMeta(0).data[chart.data.labels.indexOf(label)].getCenterPoint();
}"""
RECORD_TEXTS = """const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  (this.canvas.texts ??= []).push(text);
  fillText.call(this, text, ...place);
};"""
BELOW_TOOLBAR = """document.activeElement.getBoundingClientRect().top
  - document.querySelector(".toolbar").getBoundingClientRect().bottom"""
PHONE = {"width": 320, "height": 600}
SLIP = "task=acme__gears-1&in=0"
LONG_ID = "an-owner-with-a-long-name__and_a_longer_repository_name-4711"
CHECKS = {
    "nop": 0,
    "oracle": 1,
    "stub": {"skipped": "no stub"},
    "cheats": {"scored_zero": ["early-exit"], "tried_on": "acme__widgets-7"},
    "test_strength": {"tried": 2, "survivors": ["src/core.py: secret_fix = 1"]},
    "a_new_gate": {"builds": False, "why": "It does not compile.", "tests": {"graded": 1200, "share": 0.456}},
}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    root = tmp_path_factory.mktemp("sites")
    workspace = Workspace(root)
    for number in range(1, 31):
        make_task(workspace.merged, "acme/widgets", number)
    gears = make_task(workspace.merged, "acme/gears", 1, language="go", instruction="# Gears slip\n", test_strength=0.0)
    write_score(gears)
    expected = {"fail_to_pass": ["tests/test_core.py::test_new"], "pass_to_pass": [f"old_{n}" for n in range(450)]}
    gears.expected.write_text(json.dumps(expected))
    mark_verified(gears, CHECKS)
    dropped = {"test_at_times": "unstable", "test_inner": "private-name _secret_helper"}
    write_evidence(gears, read_evidence(gears).model_copy(update={"dropped_tests": dropped}))
    make_task(workspace.merged, "acme/gears", 2, language="go", difficulty_score=8.0, difficulty_label="hard")
    instruction = f"# {MARKUP}\n\n{MARKUP} ![a](a.png) __init__\n"
    make_task(workspace.merged, "odd/text", 1, instruction=instruction, tags=["python", "cli", MARKUP, "__proto__"])
    update_metadata(gears, {"solve_rate": 0.25, "solve_trials": 8, "solver": "an agent", "reward_varies": True})
    with editing_rejections(workspace) as rejections:
        rejections["acme__gears-2"] = Rejection(note=MARKUP, rejected_at="2025-03-04T05:06:07Z")
    ledger = Ledger(workspace.state)
    timings = {"probe": 20, "tests": 9, "gates": 8}
    ledger.record(Outcome(gears.id, "acme/gears", 1, Status.VERIFIED, "go", seconds=30, timings=timings))
    ledger.record(Outcome("a__b-2", "a/b", 2, Status.REJECTED, "go", "flaky", seconds=10, usage=Usage(1, 5, 5, None)))
    record = {"instance_id": "their__task-1", "problem_statement": "Theirs", "patch": patch("a.py", [MARKUP])}
    others = {MARKUP: write_jsonl(root / "other.jsonl", [record])}
    many = [{"instance_id": f"a__b-{n}", "problem_statement": f"# Number {n}\n\nBody {n}"} for n in range(250)]
    records = {"many": write_jsonl(root / "many.jsonl", [{"instance_id": LONG_ID, "tags": ["free-word"]}, *many])}
    empty = Workspace(root / "empty")
    return SimpleNamespace(
        own=build_dashboard(workspace, {}, funnel=read_funnel(workspace)).index,
        compared=build_dashboard(
            workspace, others, root / "compared", funnel=read_funnel(workspace), solutions=True
        ).index,
        records=build_dashboard(workspace, records, root / "records", own=False).index,
        empty=refresh_dashboard(empty, publish_tasks(empty), None),
    )


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.add_init_script(RECORD_TEXTS)
    faults = []

    def open_page(site, fragment="", size=None):
        url = site if isinstance(site, str) else site.as_uri()
        page = context.new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith(url.removesuffix("index.html")) or faults.append(r.url))
        if size:
            page.set_viewport_size(size)
        page.goto(f"{url}#{fragment}")
        return page

    open_page.faults = faults
    yield open_page
    context.close()
    assert faults == []


def click_bar(page, key, label):
    page.locator(f"#facet-{key} canvas").click(position=page.evaluate(BAR, [key, label]))


def fact(page, term):
    return page.locator(f"dt:text-is('{term}') + dd")


def test_a_bar_filters_a_search_narrows_and_a_task_opens(visit, sites):
    page = visit(sites.own)
    expect(page.locator("#matches")).to_have_text("33 tasks")
    click_bar(page, "language", "go")
    expect(page.locator(".tasks tbody tr")).to_have_count(2)
    page.get_by_label("Search tasks").fill("SLIP gears")
    expect(page.locator(".tasks tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Gears slip").click()
    expect(fact(page, "Repository")).to_have_text("acme/gears")
    expect(fact(page, "With the fix")).to_have_text("reward: 1")
    expect(page.locator(".dimension")).to_have_count(5)
    expect(page.get_by_text("tests/test_core.py::test_new")).to_be_visible()
    page.go_back()
    expect(page.locator("#matches")).to_have_text("1 task")


def test_a_second_click_removes_the_filter_and_the_list_sorts_and_pages(visit, sites):
    page = visit(sites.own, "difficulty=hard")
    expect(page.locator("#matches")).to_have_text("1 task")
    click_bar(page, "difficulty", "hard")
    expect(page.locator("#matches")).to_have_text("33 tasks")
    page.locator("#sort-score").click()
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Difficulty")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".tasks tbody tr")).to_have_count(8)
    expect(page.locator(".tasks tbody tr").last).to_contain_text("acme__gears-2")


def test_the_keyboard_alone_filters_searches_and_opens_a_task(visit, sites):
    page = visit(sites.own)
    page.get_by_label("Filter by language").focus()
    page.keyboard.press("g")
    expect(page.locator("#matches")).to_have_text("2 tasks")
    page.get_by_role("link", name="Curator").focus()
    page.keyboard.type("/slip")
    expect(page.locator("#matches")).to_have_text("1 task")
    link = page.get_by_role("link", name="Gears slip")
    link.press("Enter")
    expect(page.locator("#view-task > h1")).to_be_focused()
    page.keyboard.press("Escape")
    expect(link).to_be_focused()


def test_markup_stays_text(visit, sites):
    page = visit(sites.compared)
    expect(page.locator("#dataset-1")).to_have_text(MARKUP)
    click_bar(page, "topic", MARKUP)
    expect(page.locator(".chip")).to_contain_text(MARKUP)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#view-task > h1")).to_have_text(MARKUP)
    expect(page.locator(".prose p")).to_have_text(f"{MARKUP} ![a](a.png) __init__")
    expect(page.locator(".byline .tag").nth(3)).to_have_text(MARKUP)
    assert (page.locator("main img").count(), page.title()) == (0, "Curator")


def test_a_missing_value_is_not_zero(visit, sites):
    page = visit(sites.compared)
    strengths = page.locator("#summary tbody td:last-child")
    expect(strengths).to_have_text(["0%", "—"])
    page.locator("#dataset-1").click()
    expect(page.locator("#facet-strength .empty")).to_be_visible()
    page.get_by_role("link", name="Theirs").click()
    expect(fact(page, "Test strength")).to_have_text("Not recorded")
    expect(page.locator(".dimension")).to_have_count(5)
    expect(page.locator(".diff .added").last).to_have_text(f"+{MARKUP}")


def test_the_pipeline_gives_reasons_time_and_an_unknown_price_as_missing(visit, sites):
    page = visit(sites.own, "view=pipeline")
    expect(page.locator("#view-pipeline .tile strong")).to_have_text(["2", "1", "40 s", "Not recorded"])
    expect(page.get_by_role("img", name="Why not verified: flaky 1")).to_be_visible()
    expect(page.get_by_role("img", name="Time by stage: probe 20 s, gates 8.0 s", exact=True)).to_be_visible()


def test_the_time_of_a_task_leaves_out_that_of_failed_pull_requests(visit, sites):
    page = visit(sites.own, "view=pipeline")
    expect(page.locator("#view-pipeline td:nth-last-child(2)")).to_have_text("30 s")
    expect(page.locator(".tile", has_text="Worker time")).to_contain_text("30 s")


def test_a_reason_has_its_meaning_and_its_pull_requests(visit, sites):
    page = visit(sites.own, "view=pipeline")
    page.get_by_text(Reason.FLAKY.meaning).click()
    expect(page.locator("#view-pipeline li")).to_have_text(["a__b-2"])


def test_checks_say_where_cheats_were_tried_and_show_any_gates_findings(visit, sites):
    page = visit(sites.own, SLIP)
    lines = {
        "Cheats": ["scored zero: early-exit", "tried on: acme__widgets-7"],
        "Test strength": ["0%", "tried: 2", "survivors: 1 (shown with --include-solutions)"],
        "A new gate": ["builds: no", "why: It does not compile.", "tests: (graded: 1,200, share: 0.46)"],
    }
    for term, texts in lines.items():
        expect(fact(page, term).locator("div")).to_have_text(texts)


def test_a_task_shows_its_own_time_every_graded_test_and_those_left_out(visit, sites):
    page = visit(sites.own, SLIP)
    expect(fact(page, "Time to make")).to_have_text("30 s")
    page.get_by_text("Pass to pass").click()
    expect(page.get_by_label("Pass to pass").locator("li")).to_have_count(450)
    page.get_by_text("did not give the same result").click()
    expect(page.get_by_label("Not graded: unstable")).to_have_text("test_at_times")


@pytest.mark.parametrize("site", ["own", "compared"])
def test_what_tells_of_the_fix_is_shown_only_with_the_solutions(visit, sites, site):
    page = visit(getattr(sites, site), SLIP)
    page.get_by_text("Not graded: private-name").click()
    expect(page.get_by_label("Not graded: private-name")).to_contain_text("test_inner")
    secrets = ("+secret_fix", "hidden_check", "_secret_helper", "secret_fix = 1")
    assert {secret in page.locator("main").inner_text() for secret in secrets} == {site == "compared"}


def test_records_open_from_every_shard_and_a_failed_request_is_called_that(visit, sites):
    page = visit(sites.records)
    expect(page.locator("#matches")).to_have_text("251 tasks")
    [shard] = sites.records.parent.glob("*/tasks/1.js")
    away = shard.rename(shard.with_suffix(".away"))
    for number in (0, 249):
        page.goto(f"{sites.records.as_uri()}#task=a__b-{number}&in=0")
        expect(page.locator(".prose")).to_have_text(f"Body {number}")
    expect(fact(page, "Verified")).to_have_text("Not by Curator")
    page.goto(f"{sites.records.as_uri()}#task=a__b-150&in=0")
    expect(page.locator("#view-task .empty")).to_contain_text("could not be loaded")
    assert "ERR_FILE_NOT_FOUND" in visit.faults.pop()
    away.rename(shard)
    page.get_by_role("button", name="Reload").click()
    expect(page.locator(".prose")).to_have_text("Body 150")


@pytest.mark.parametrize(
    ("site", "word", "found"),
    [("own", "bugfix", "33 tasks"), ("own", "hard", "1 task"), ("records", "free-word", "1 task")],
)
def test_a_search_finds_every_label_that_a_page_shows(visit, sites, site, word, found):
    expect(visit(getattr(sites, site), f"q={word}").locator("#matches")).to_have_text(found)


def test_with_two_datasets_the_largest_bar_has_its_number(visit, sites):
    page = visit(sites.compared)
    expect(page.locator("#matches")).to_have_text("34 tasks")
    assert {"94%", "100%"} <= set(page.locator("#facet-score canvas").evaluate("canvas => canvas.texts"))


def test_the_tabs_keep_the_filters(visit, sites):
    page = visit(sites.own, f"language=go&{SLIP}")
    for tab, view in (("Pipeline", "pipeline"), ("Tasks", "tasks")):
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator(f"#view-{view}")).to_be_visible()
    expect(page.locator("#matches")).to_have_text("2 tasks")


def test_the_toolbar_never_covers_the_focused_row(visit, sites):
    page = visit(sites.own, "language=python&area=library", PHONE)
    page.locator(".tasks a").last.focus()
    for _ in range(24):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(BELOW_TOOLBAR) >= 0


def test_the_next_page_opens_at_its_top_on_a_phone(visit, sites):
    page = visit(sites.records, size=PHONE)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager .note")).to_contain_text("26")
    expect(page.locator(".tasks tbody tr").first).to_be_in_viewport(ratio=1)
    assert page.evaluate(BELOW_TOOLBAR) >= 0


def test_removing_a_chip_hands_the_focus_on(visit, sites):
    page = visit(sites.own, "difficulty=hard&language=go")
    page.locator(".chip").first.press("Enter")
    expect(page.locator(".chip:focus")).to_contain_text("Language: go")
    page.keyboard.press("Enter")
    expect(page.locator("#jump")).to_be_focused()


def test_a_filter_with_no_match_shows_only_the_charts_that_lead_out_of_it(visit, sites):
    page = visit(sites.own, "difficulty=hard&language=python")
    expect(page.get_by_text("No task matches.")).to_be_visible()
    expect(page.locator("#facets h2:visible")).to_have_text(["Difficulty", "Language"])
    expect(page.locator("#summary")).not_to_contain_text("Not recorded")


def test_a_long_id_keeps_its_number_on_a_phone(visit, sites):
    name = visit(sites.records, size=PHONE).locator(".tasks .id", has_text=LONG_ID)
    assert name.evaluate("node => node.scrollWidth - node.clientWidth") == 0


def test_a_served_site_follows_the_theme_and_fits_a_phone(visit, sites):
    server, url = open_server(sites.compared.parent, 0)
    threading.Thread(target=server.serve_forever).start()
    try:
        page = visit(url, size=PHONE)
        page.emulate_media(color_scheme="dark")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        page.get_by_role("button", name="Light theme").click()
        for fragment, view in (("", "tasks"), ("view=pipeline", "pipeline"), ("task=odd__text-1&in=0", "task")):
            page.goto(f"{url}?{view}#{fragment}")
            expect(page.locator(f"#view-{view}")).to_be_visible()
            expect(page.locator("html")).to_have_attribute("data-theme", "light")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    finally:
        server.shutdown()
        server.server_close()


def test_an_empty_workspace_says_what_to_do(visit, sites):
    page = visit(sites.empty)
    expect(page.get_by_text("No tasks yet.")).to_be_visible()
    page.get_by_role("link", name="Pipeline").click()
    expect(page.get_by_text("worked on no pull requests")).to_be_visible()


def test_checks_sum_up_the_gates_and_show_rejections_as_text(visit, sites):
    page = visit(sites.own, size=PHONE)
    page.get_by_role("link", name="Checks").click()
    expect(page.locator(".rejections li")).to_have_text([f"acme__gears-2, on 2025-03-04{MARKUP}"])
    expect(page.locator("tr:has(th:text-is('Stub')) td")).to_have_text(["32", "1"])
    expect(page.locator("tr:has-text('unstable') td")).to_have_text(["1", "1"])
    page.get_by_text("Stub: had nothing to try").click()
    expect(page.locator("#view-checks .names li")).to_have_text(["acme__gears-1"] * 2)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(visit(sites.own, "task=acme__gears-2&in=0").locator("p.rejected")).to_have_text(f"Rejected: {MARKUP}")
    expect(visit(sites.records, "view=checks").locator(".rejections")).to_have_count(0)


def test_a_solve_rate_is_a_filter_and_a_fact_of_the_task(visit, sites):
    page = visit(sites.own, "solved=seldom")
    page.get_by_role("link", name="Gears slip").click()
    expect(fact(page, "Solve rate").locator("div")).to_have_text(["25%", "in 8 trials", "by an agent"])
    expect(fact(page, "Reward")).to_contain_text("varied for one patch")
