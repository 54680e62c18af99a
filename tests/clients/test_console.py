"""The console, in Chromium, against a real daemon."""

import json
import re
import shutil
import subprocess

import pytest
import scipy.sparse
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a daemon's console. A script error, a breach of the page's policy or a request to
    anywhere else fails the test."""
    page = browser.new_page()
    faults = []

    def open_console(daemon):
        def check_request(request):
            if not request.url.removeprefix("blob:").startswith(daemon.url):
                faults.append(request.url)

        page.on("request", check_request)
        page.goto(daemon.url)
        return page

    def check_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    page.on("pageerror", faults.append)
    page.on("console", check_message)
    yield open_console
    page.close()
    assert faults == []


def drop(page, name, text):
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event("#drop-zone", "drop", {"dataTransfer": transfer})


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def test_from_a_dropped_file_to_its_pagerank(visit, daemon, friends, environment):
    page = visit(daemon)
    drop(page, "my friends.csv", friends.read_text())
    page.select_option("#load [name=directed]", "false")
    press(page, "Load")
    expect(page.locator("#graph-name")).to_have_text("my_friends")
    expect(page.locator("#facts")).to_contain_text("6, undirected")
    expect(page.locator("#degrees rect title")).to_have_text(["Degree 1: 1", "Degree 2 to 3: 4"])
    pixels = page.evaluate("[...sparsity.getContext('2d').getImageData(0, 0, 5, 5).data]")
    assert "".join("#" if alpha else "." for alpha in pixels[3::4]) == ".##..#.##.##.#..##.#...#."

    press(page, "Run")
    expect(page.locator("#outcome td").first).to_have_text("dan")
    expect(page.locator("#outcome dl")).to_contain_text("compute")
    expect(page.locator("#jobs tbody tr")).to_contain_text(["pagerank"])
    line = page.locator("#curl").inner_text()
    answer = subprocess.check_output(line + " -s", shell=True, env=environment)
    assert json.loads(answer)["result"]["ids"][0] == "dan"
    with page.expect_download() as download:
        press(page, "Download all as")
    assert download.value.path().read_text().startswith("id,value\nann,0.")
    page.get_by_label("Format").select_option("npz")
    with page.expect_download() as download:
        press(page, "Download all as")
    assert download.value.suggested_filename == "pagerank.npz"
    assert scipy.sparse.load_npz(download.value.path()).sum() == pytest.approx(1)


NEEDED_FIELDS = {
    "bfs": {"source": "2"},
    "sssp": {"source": "2"},
    "distance": {"pairs": "[[2, 4]]"},
    "paths": {"source": "2", "target": "4"},
    "random_walks": {"length": "3"},
    "sample": {"sources": "2, 3"},
    "modularity": {"labels": "2024"},
    "subgraph": {"members": "1, 2, 3"},
}


def test_every_job_runs_from_its_form(visit, daemon):
    daemon.create("wheel", generate={"kind": "wheel", "spokes": 5})
    daemon.create("chain", edges=[[1, 2], [2, 3], [3, 4]])
    daemon.job(op="components", graph="wheel", store="2024")
    page = visit(daemon)
    page.select_option("#operation", "topological")
    press(page, "Run")
    expect(page.locator("#outcome")).to_contain_text("topological on chain")
    page.locator("#graphs").get_by_text("wheel").click()
    expect(page.locator("#graph-name")).to_have_text("wheel")
    operations = page.locator("#operation option").all_text_contents()
    assert len(operations) == 37
    operations.remove("topological")
    for operation in operations:
        page.select_option("#operation", operation)
        for name, value in NEEDED_FIELDS.get(operation, {}).items():
            page.fill(f"#job-form [name={name}]", value)
        assert ('"into"' in page.locator("#curl").inner_text()) == (operation == "assign")
        page.press("#job-form [name=more]", "Enter")
        done = re.compile(f"{operation} on .*wheel.*done")
        expect(page.locator("#outcome dl")).to_contain_text(done)


def test_a_table_is_loaded_projected_and_deleted(visit, daemon):
    page = visit(daemon)
    rows = f"from,to,{MARKUP}\nann,{MARKUP},9007199254740993\nbob,cy,\nann,cy,1\n"
    drop(page, "pay.csv", rows)
    page.select_option("#load [name=kind]", "table")
    press(page, "Load")
    expect(page.locator("#tables")).to_have_text("pay3 rows")
    headings = ["fromtext", "totext", f"{MARKUP}int64, 1 null"]
    expect(page.locator("#table-rows th")).to_have_text(headings)
    first_rows = [f"ann{MARKUP}9007199254740993", "bobcynull", "anncy1"]
    expect(page.locator("#table-rows tbody tr")).to_have_text(first_rows)

    page.fill("#job-form [name=weight]", MARKUP)
    page.fill("#job-form [name=store]", "paid")
    press(page, "Run")
    expect(page.locator("#outcome .warnings")).to_contain_text("null")
    expect(page.locator("#graphs")).to_have_text("paid2 edges")
    page.select_option("#shape", "vector")
    page.fill("#job-form [name=where]", "to == 'cy'")
    press(page, "Run")
    expect(page.locator("#outcome td")).to_have_text(["ann", "1", "bob", "1"])
    assert page.locator("main img").count() == 0

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.locator("#tables")).to_be_hidden()
    expect(page.locator("#graph-name")).to_have_text("paid")


def test_a_union_is_not_masked_unless_that_is_asked_for(visit, daemon):
    daemon.create("first", edges=[[1, 2]])
    daemon.create("second", edges=[[2, 1]])
    page = visit(daemon)
    expect(page.locator("#runner")).to_be_visible()
    page.select_option("#operation", "ewise")
    page.select_option("#job-form [name=b]", "second")
    page.select_option("#job-form [name=mode]", "union")
    press(page, "Run")
    expect(page.locator("#outcome")).to_contain_text("2 of 2 entries")


def test_an_answer_leaves_with_its_graph(visit, daemon):
    for name in ("first", "second"):
        daemon.create(name, edges=[[1, 2]])
    page = visit(daemon)
    press(page, "Run")
    expect(page.locator("#outcome dl")).to_contain_text("pagerank on first")
    page.locator("#graphs").get_by_text("second").click()
    expect(page.locator("#curl")).to_contain_text('"graph":"second"')
    expect(page.locator("#outcome")).to_be_hidden()


def test_markup_stays_text(visit, daemon, environment):
    page = visit(daemon)
    quoted = "it's $(false)"
    drop(page, f"{MARKUP}.csv", f"source,target,{MARKUP}\n{quoted},{MARKUP},1\n")
    expect(page.locator("#file-name")).to_have_text(f"{MARKUP}.csv")
    press(page, "Load")
    expect(page.locator("#warnings")).to_contain_text("<img src=x")
    page.select_option("#operation", "bfs")
    page.fill("#job-form [name=source]", quoted)
    press(page, "Run")
    expect(page.locator("#outcome td")).to_have_text([MARKUP, "1", quoted, "0"])
    line = page.locator("#curl").inner_text()
    answer = subprocess.check_output(line + " -s", shell=True, env=environment)
    assert json.loads(answer)["result"]["ids"] == [MARKUP, quoted]

    page.fill("#job-form [name=source]", "<b>nobody</b>")
    press(page, "Run")
    expect(page.locator("#job-error")).to_contain_text("<b>nobody</b>")
    assert page.locator("main img, aside img, main b").count() == 0


def test_a_refused_file_says_why_and_loads_with_the_option(visit, daemon, tmp_path):
    (tmp_path / "twice.txt").write_text("1 2 9007199254740992\n1 2 1\n")
    page = visit(daemon)
    page.set_input_files("#file", tmp_path / "twice.txt")
    press(page, "Load")
    expect(page.locator("#load-error")).to_contain_text("duplicates")
    page.fill("#load [name=options]", "duplicates=sum type=int64")
    press(page, "Load")
    page.select_option("#operation", "copy")
    press(page, "Run")
    expect(page.locator("#outcome td")).to_have_text(["1", "2", "9007199254740993"])

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.locator("#welcome")).to_be_visible()


def test_a_long_job_shows_progress_and_residency_and_is_cancelled(visit, daemon, endless_job):
    page = visit(daemon)
    page.fill("#job-form [name=more]", f'"iterations": {endless_job["iterations"]}, "device": [0]')
    press(page, "Run")
    expect(page.get_by_label("Job progress")).to_be_visible()
    card = page.locator("#devices > div").filter(has=page.get_by_label("Memory used on 0: "))
    expect(card.locator("table")).to_contain_text("meshindices")
    press(page, "Cancel")
    expect(page.locator("#outcome dl")).to_contain_text("cancelled")


def test_a_token_is_asked_for_and_never_shown(visit, guarded_daemon):
    page = visit(guarded_daemon)
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.locator("#status")).to_have_text("That token was refused.")
    page.get_by_label("Token").fill(guarded_daemon.token)
    press(page, "Sign in")
    press(page, "Generate a sample graph")
    expect(page.locator("#curl")).to_contain_text("Bearer $SPARSED_TOKEN")
    assert guarded_daemon.token not in page.content()


def test_a_large_file_that_is_refused_says_why(visit, daemon, large_file):
    daemon.create("large", edges=[[1, 2]])
    page = visit(daemon)
    page.set_input_files("#file", large_file)
    press(page, "Load")
    expect(page.locator("#load-error")).to_contain_text("replace")


def test_complex_values_are_shown_as_sums(visit, daemon):
    daemon.create("g", edges=[[1, 2, {"re": 1, "im": -0.5}], [2, 1, {"re": 0, "im": "NaN"}]])
    page = visit(daemon)
    page.select_option("#operation", "copy")
    page.fill("#job-form [name=top]", "")
    press(page, "Run")
    expect(page.locator("#outcome td")).to_have_text(["1", "2", "1-0.5i", "2", "1", "0+NaNi"])


def test_records_have_a_column_for_each_field(visit, daemon):
    daemon.create("g", edges=[[1, 2, 0.5]])
    type = {"record": [["dist", "fp64"], ["to", "vertex"]]}
    operator = {"expr": "{dist: x, to: j}"}
    daemon.job(op="apply", a="g", operator=operator, type=type, store="g", replace=True)
    page = visit(daemon)
    expect(page.locator("#facts")).to_contain_text("dist fp64, to vertex")
    page.select_option("#operation", "copy")
    page.fill("#job-form [name=top]", "")
    press(page, "Run")
    expect(page.locator("#outcome th")).to_have_text(["Row", "Column", "dist", "to"])
    expect(page.locator("#outcome td")).to_have_text(["1", "2", "0.5", "2"])


def test_the_form_has_the_contracts_fields_and_defaults(visit, daemon):
    daemon.create("g", edges=[[1, 2], [2, 3]])
    page = visit(daemon)
    page.select_option("#operation", "betweenness")
    expect(page.locator("#curl")).not_to_contain_text("normalized")
    page.uncheck("#job-form [name=normalized]")
    expect(page.locator("#curl")).to_contain_text('"normalized":false')
    page.select_option("#operation", "bfs")
    page.fill("#job-form [name=sources]", "2, 3")
    page.check("#job-form [name=parents]")
    press(page, "Run")
    expect(page.locator("#outcome th")).to_have_text(["Row", "Column", "Value", "Parent"])
    expect(page.locator("#outcome tbody tr")).to_have_text(["2202", "2312", "3303"])
