"""A saved stepper, worked by keyboard alone, on a laptop's screen and on a phone's."""

import re

import pytest
from playwright.sync_api import expect

import irlab

# The texts of the step's own rows that are outside the listing's pane, over the first 150 steps.
ROWS_OUT_OF_SIGHT = """stepper => {
    const pane = stepper.querySelector(".irlab-st-listing"), next = stepper.querySelector("[data-action=next]");
    const hidden = [];
    for (let step = 0; step < 150; step++) {
        next.click();
        const frame = pane.getBoundingClientRect();
        const rows = [...pane.querySelectorAll(".is-current, .is-added, .is-removed")];
        for (const row of rows.length <= 6 ? rows : []) {
            const { top, bottom } = row.getBoundingClientRect();
            if (top < frame.top - 1 || bottom > frame.bottom + 1) hidden.push(row.textContent);
        }
    }
    return hidden;
}"""


@pytest.fixture(scope="module")
def trace(request):
    module = irlab.parse((request.config.rootpath / "tests/data/clang/c.O0.ll").read_text())
    return irlab.optimize(module["next_token"], "mem2reg,instcombine")


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def show(page, tmp_path):
    def open_saved(recording):
        recording.save(tmp_path / "steps.html")
        page.goto((tmp_path / "steps.html").as_uri())
        expect(part(page, "count")).to_contain_text("/")
        return page.locator(".irlab-stepper")

    return open_saved


def part(page, name):
    return page.locator(f".irlab-st-{name}")


def position(page):
    return int(part(page, "count").inner_text().split("/")[0])


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def tab_to(page, target):
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        keys(page, "Tab")
    pytest.fail(f"Tab never reaches {target}")


def test_the_keyboard_steps_and_works_the_outline_and_the_breadcrumbs(page, show, trace):
    tab_to(page, show(trace))
    keys(page, "Shift+ArrowRight")
    edit = next(index for index, step in enumerate(trace.steps) if step.kind == "edit")
    assert position(page) == edit + 1
    expect(page.locator(".irlab-st-said[aria-live]")).to_contain_text(trace.steps[edit].sentence.replace("`", ""))
    tab_to(page, part(page, "crumbs").get_by_role("button").last)
    keys(page, "Enter")
    assert position(page) == trace.steps[edit].parent + 1
    tab_to(page, page.get_by_role("button", name="Outline"))
    keys(page, "Enter", "Tab", "Home", "ArrowDown")
    assert position(page) == 2
    keys(page, "ArrowLeft", "ArrowDown")  # folds the first pass, and goes past it
    assert position(page) == next(n for n, step in enumerate(trace.steps, 1) if n > 2 and not step.depth)


def test_the_keyboard_picks_a_value_and_moves_the_graph(page, show, trace):
    show(trace)
    tab_to(page, part(page, "listing"))
    keys(page, "ArrowDown")
    expect(page.locator(".is-definition")).to_have_text(trace.result["next_token"].arguments[0].ref)
    graph = part(page, "graph")
    tab_to(page, graph)
    keys(page, "+", "+")
    before = graph.evaluate("pane => pane.scrollLeft")
    keys(page, "ArrowRight")
    page.wait_for_function("before => document.activeElement.scrollLeft > before", arg=before)
    assert position(page) == 1
    keys(page, "0")
    assert graph.evaluate("pane => pane.scrollHeight <= pane.clientHeight && pane.scrollWidth <= pane.clientWidth")


def test_the_graph_follows_the_step_is_dragged_and_fills_the_screen(page, show, trace):
    stepper, graph = show(trace), part(page, "graph")
    for _ in range(6):
        stepper.press("Shift+ArrowRight")
        expect(page.locator(".irlab-node.is-current")).to_be_in_viewport(ratio=0.9)
    graph.evaluate("pane => pane.scrollTo(0, 0)")
    graph.drag_to(graph, source_position={"x": 50, "y": 120}, target_position={"x": 50, "y": 20})
    assert graph.evaluate("pane => pane.scrollTop") == 100
    before = graph.bounding_box()["height"]
    page.get_by_label("Full screen").click()
    page.wait_for_function("document.fullscreenElement")
    assert graph.bounding_box()["height"] > before


def test_the_lines_of_a_step_are_in_sight(show, trace):
    assert show(trace).evaluate(ROWS_OUT_OF_SIGHT) == []


def test_minor_steps_are_skipped_until_asked_for(page, show, trace):
    stepper = show(trace)
    stepper.press("End")
    keys(page, *["ArrowLeft"] * 10)
    assert position(page) < len(trace.steps) - 10
    page.get_by_label(re.compile(r"Skip \d+ minor steps")).uncheck()
    keys(page, "End", *["ArrowLeft"] * 10)
    assert position(page) == len(trace.steps) - 10


def test_the_outline_finds_words_and_numbers(page, show, trace):
    show(trace)
    page.get_by_role("button", name="Outline").click()
    page.keyboard.type("RUN instcombine")
    expect(part(page, "found")).to_have_text("1 found")
    keys(page, "Enter")
    expect(part(page, "sentence")).to_have_text("Run instcombine on @next_token.")
    page.get_by_role("searchbox").fill("77")
    keys(page, "Enter")
    assert position(page) == 77
    page.get_by_role("searchbox").fill("<b>(")
    expect(part(page, "found")).to_have_text("0 found")


def test_one_block_leaves_its_room_to_the_grid(page, show):
    module = irlab.parse("define i16 @f(i16 %x) {\n%a = shl i16 %x, 2\n%r = or i16 %a, 1\nret i16 %r\n}")
    show(irlab.known_bits(module["f"]["r"]))
    expect(part(page, "graph")).to_be_hidden()
    expect(page.locator(".irlab-derivation")).to_be_in_viewport(ratio=1)


def test_the_panes_stack_on_a_phone(page, show, trace):
    page.set_viewport_size({"width": 360, "height": 740})
    show(trace)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for control in part(page, "bar").locator("button, input, .irlab-st-count").all():
        expect(control).to_be_in_viewport(ratio=1)
    listing, graph = part(page, "listing").bounding_box(), part(page, "graph").bounding_box()
    assert min(listing["width"], graph["width"]) > 300
    assert graph["y"] > listing["y"] + listing["height"]
