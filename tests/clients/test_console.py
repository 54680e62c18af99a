"""The console, in Chromium, against a real daemon."""

import json
import math
import re
import shutil
import subprocess

import numpy
import pytest
import scipy.sparse
import sparsed
from harness import Daemon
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
    expect(card.locator("summary")).to_have_text([re.compile(r"^mesh[\d.]+ KiB$")])
    expect(card.locator("table")).to_be_hidden()
    card.locator("summary").press("Enter")
    expect(card.get_by_role("cell", name="indices", exact=True)).to_be_visible()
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


def test_a_preview_stores_nothing_and_its_pickers_choose_the_columns(visit, daemon):
    page = visit(daemon)
    drop(page, "pay.csv", f"when,who,whom,{MARKUP}\n2024-01-01,a,<b>,5\n2024-01-02,<b>,c,7\n")
    expect(page.locator("#preview-error")).to_contain_text("source")
    expect(page.locator("#preview-text")).to_contain_text(MARKUP)
    page.select_option("#load [name=source]", "whom")
    page.select_option("#load [name=target]", "who")
    expect(page.locator("#preview-edges tbody tr")).to_have_text(["<b>a", "c<b>"])
    expect(page.locator("#preview-warnings")).to_contain_text("<img src=x")
    page.select_option("#load [name=weight]", MARKUP)
    expect(page.locator("#preview-edges tbody tr")).to_have_text(["<b>a5", "c<b>7"])
    assert page.request.get(f"{daemon.url}/v1/graphs").json() == {"graphs": []}
    assert page.locator("main img, main b").count() == 0

    press(page, "Load")
    expect(page.locator("#graph-name")).to_have_text("pay")
    entries = page.request.get(f"{daemon.url}/v1/graphs/pay/entries").json()
    assert (entries["rows"], entries["values"]) == (["<b>", "c"], [5, 7])


def test_a_file_that_cannot_be_read_from_its_start_is_previewed_whole(visit, daemon, tmp_path):
    ends = numpy.arange(600_000)
    matrix = scipy.sparse.coo_array((ends + 7, (ends, ends)))
    scipy.sparse.save_npz(tmp_path / "long.npz", matrix, compressed=False)
    page = visit(daemon)
    page.set_input_files("#file", tmp_path / "long.npz")
    expect(page.locator("#preview-edges tbody tr").first).to_have_text("007")
    expect(page.locator("#preview-text")).to_be_hidden()


def find(page, vertex):
    page.fill("#find", vertex)
    page.press("#find", "Enter")
    expect(page.locator("#inspector h3")).to_have_text(vertex)


def settle(page):
    expect(page.locator("#explore-busy")).to_be_hidden()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def place_of(picture, vertex):
    return picture.evaluate("(picture, id) => picture.placeOf(id)", vertex)


def colour_of(picture, vertex):
    """The red, green, blue and opacity that the canvas shows at a vertex's centre."""
    script = """(picture, {x, y}) =>
        [...picture.canvas.getContext("2d").getImageData(x, y, 1, 1).data]"""
    return picture.evaluate(script, place_of(picture, vertex))


def test_a_read_token_explores_by_pointer_and_by_keyboard(visit, tmp_path):
    (tmp_path / "write").write_text("write-0123456789abcdef")
    (tmp_path / "read").write_text("read-0123456789abcdef")
    flags = ["--token-file", tmp_path / "write", "--read-token-file", tmp_path / "read"]
    with Daemon(*flags, verify=False) as daemon:
        with sparsed.Client(daemon.url, token="write-0123456789abcdef") as client:
            (tmp_path / "g.tsv").write_text(
                f"source\ttarget\na, b\t{MARKUP}\nc\t{MARKUP}\nc\td\nd\te\n"
            )
            client.load("g", tmp_path / "g.tsv")
        page = visit(daemon)
        page.get_by_label("Token").fill("read-0123456789abcdef")
        press(page, "Sign in")
        picture, caption = page.locator("#picture"), page.locator("#picture-caption")
        find(page, "a, b")
        expect(caption).to_have_text("2 vertices and 1 edge.")
        settle(page)
        picture.click(position=place_of(picture, MARKUP))
        expect(caption).to_have_text("3 vertices and 2 edges.")
        expect(page.locator("#inspector h3")).to_have_text(MARKUP)
        settle(page)

        page.locator("#inspector").get_by_role("button", name="c", exact=True).press("Enter")
        expect(page.locator("#inspector h3")).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(caption).to_have_text("4 vertices and 3 edges.")
        settle(page)
        expect(page.locator("#legend li")).not_to_have_count(0)
        expect(page.locator("#explore-error")).to_be_hidden()

        page.fill("#find", "<b>nobody</b>")
        press(page, "Find")
        expect(page.locator("#explore-error")).to_contain_text("<b>nobody</b>")
        assert page.locator("main img, main b").count() == 0


def test_long_ids_stay_exact_in_a_picture(visit, daemon):
    ids = [str(2**53 + step) for step in range(3)]
    daemon.create("g", edges=[[ids[0], ids[1]], [ids[1], ids[2]]])
    page = visit(daemon)
    find(page, ids[1])
    expect(page.locator("#inspector li")).to_have_text([ids[0], ids[2]])


def test_a_hub_is_expanded_a_part_at_a_time(visit, daemon):
    daemon.create("wheel", generate={"kind": "wheel", "spokes": 1_000_001})
    page = visit(daemon)
    expect(page.locator("#explore-note")).to_contain_text("100,000 vertices")
    expect(page.locator("#draw-whole")).to_be_disabled()
    page.locator("#suggestions button").first.click()
    expect(page.locator("#picture-caption")).to_contain_text("51 vertices")
    expect(page.locator("#inspector")).to_contain_text("999,951 edges")
    press(page, "Expand")
    expect(page.locator("#picture-caption")).to_contain_text("101 vertices")


def test_a_whole_graph_is_coloured_by_a_result_and_moves(visit, daemon):
    triangle, pair = [["a", "b"], ["b", MARKUP], [MARKUP, "a"]], [["x", "y"]]
    daemon.create("g", edges=triangle + pair, directed=False)
    daemon.job(op="bfs", graph="g", source="a", store="depth")
    page = visit(daemon)
    picture = page.locator("#picture")
    page.select_option("#operation", "components")
    press(page, "Run")
    expect(page.locator("#outcome .answer")).to_contain_text("2 components")
    expect(page.locator("#outcome .sizes li")).to_have_text([f"{MARKUP}3", "x2"])
    press(page, "Colour by this")
    expect(page.locator("#picture-caption")).to_have_text("5 vertices and 4 edges.")
    expect(page.locator("#legend li")).to_have_text([f"{MARKUP}(3)", "x(2)"])
    settle(page)
    assert colour_of(picture, "a") == colour_of(picture, "b") != colour_of(picture, "x")

    page.select_option("#colour-by", "vector:depth")
    expect(page.locator("#legend li")).to_have_text(["01", "no finite value"])
    settle(page)
    assert colour_of(picture, "a") != colour_of(picture, "b") == colour_of(picture, MARKUP)

    def length():
        return math.dist(*(place_of(picture, vertex).values() for vertex in "ax"))

    before, fitted = place_of(picture, "a"), length()
    picture.locator("canvas").press("ArrowLeft")
    assert place_of(picture, "a")["x"] == pytest.approx(before["x"] + 60)
    page.keyboard.press("+")
    assert length() == pytest.approx(1.5 * fitted)
    page.keyboard.press("0")
    picture.drag_to(picture, source_position={"x": 5, "y": 5}, target_position={"x": 5, "y": 45})
    assert place_of(picture, "a")["y"] == pytest.approx(before["y"] + 40)
    assert page.locator("main img").count() == 0


def test_paths_cycles_and_subgraphs_are_drawn_and_scores_charted(visit, daemon):
    daemon.create("g", edges=[["a", MARKUP], [MARKUP, "c"], ["c", "a"], ["c", "d"], ["a", "c"]])
    page = visit(daemon)
    answer, caption = page.locator("#outcome .answer"), page.locator("#outcome figcaption")

    def run(operation, **fields):
        page.select_option("#operation", operation)
        for name, value in fields.items():
            page.fill(f"#job-form [name={name}]", value)
        page.press("#job-form [name=more]", "Enter")

    run("distance", source=MARKUP, target="d")
    expect(answer.locator("strong")).to_have_text([f"{MARKUP} → c → d", "2"])
    expect(caption).to_contain_text("3 vertices and 2 edges")
    settle(page)
    assert colour_of(page.locator("#outcome graph-picture"), "c")[3] == 255
    press(page, "Explore from here")
    expect(page.locator("#picture-caption")).to_have_text("3 vertices and 2 edges.")
    run("distance", source="d", target="a")
    expect(answer).to_have_text("There is no path")

    run("cycles", source="a")
    expect(page.locator(".routes label")).to_have_text(["a → c → a", f"a → {MARKUP} → c → a"])
    expect(caption).to_contain_text("3 vertices and 4 edges")
    assert page.locator("main img").count() == 0
    run("subgraph", members="a, c")
    expect(caption).to_contain_text("2 vertices and 2 edges")
    run("degree", top="1")
    expect(page.locator("#outcome rect title")).to_have_text(["1: 1", "2: 1", "3: 1", "4: 1"])
