"""The stepper, driven as a learner drives it."""

import json
import re

import nbformat
import pytest
from jupyterlab_driver import RED_OUTPUT, open_notebook
from playwright.sync_api import expect

import irlab
from irlab.views.display import to_html

IR = """%%llvm module
define i32 @f(i1 %c, i32 %"</script><b>x") {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot, !note !0
  br i1 %c, label %then, label %join
then:
  store i32 %"</script><b>x", ptr %slot
  br label %join
join:
  %v = load i32, ptr %slot
  %w = add i32 %v, %v
  ret i32 %w
}
!0 = !{}"""

IN_OUTPUT = """import ipywidgets
output = ipywidgets.Output()
display(output)
with output:
    display(irlab.optimize(module, "dce"))"""

FAILED = """from irlab.trace.steps import Verdict
failed = irlab.optimize(module, "mem2reg")
failed.failure = irlab.verify(irlab.parse("define i32 @g() {\\n %a = add i32 %a, 1\\n ret i32 %a\\n}"))
failed.verdicts[len(failed.steps) - 1] = Verdict("wrong", "it differs for <b>0</b>")
failed"""

LONG = """body = "".join(f"%v{n + 1} = add i32 %v{n}, 1\\n" for n in range(250))
text = "".join(f"define void @f{n}(i32 %v0) {{\\n{body}ret void\\n}}\\n" for n in range(40))
irlab.optimize(irlab.parse(text), "dce")"""

TRACE = 'trace = irlab.optimize(module, "mem2reg")\ntrace'
LISTINGS = """import json
print(json.dumps([[line.text for line in trace.listing_at(n).lines] for n in range(len(trace.steps))]))"""


@pytest.fixture(scope="module")
def page(run_cells):
    return run_cells("stepper.ipynb", "import irlab", IR, TRACE, IN_OUTPUT, FAILED, LONG, LISTINGS)


@pytest.fixture
def stepper(page):
    stepper = page.locator(".irlab-stepper").first
    stepper.press("Home")
    return stepper


def part(stepper, name):
    return stepper.locator(f".irlab-st-{name}")


def press(stepper, name):
    stepper.get_by_role("button", name=name, exact=True).click()


def position(stepper):
    return int(part(stepper, "count").inner_text().split("/")[0])


def length(stepper):
    return int(part(stepper, "count").inner_text().split("/")[1])


def test_nothing_is_red_and_an_output_widget_holds_a_stepper(page):
    expect(page.locator(".irlab-stepper")).to_have_count(4)
    assert page.locator(RED_OUTPUT).all_inner_texts() == []


def test_buttons_change_the_sentence(stepper):
    opening = part(stepper, "sentence").inner_text()
    press(stepper, "Next step")
    assert position(stepper) == 2
    assert part(stepper, "sentence").inner_text() != opening
    press(stepper, "Last step")
    press(stepper, "Previous step")
    assert position(stepper) == length(stepper) - 1
    press(stepper, "First step")
    assert part(stepper, "sentence").inner_text() == opening


def test_keys_step_after_a_click(page, stepper):
    part(stepper, "sentence").click()
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert position(stepper) == 3


def test_slider_moves_one_step_for_one_key(stepper):
    stepper.get_by_role("slider").fill("4")
    stepper.get_by_role("slider").press("ArrowRight")
    assert position(stepper) == 5


def test_play_runs_until_paused(page, stepper):
    press(stepper, "Play")
    expect(part(stepper, "count")).not_to_have_text(re.compile("^1 /"))
    press(stepper, "Pause")
    paused = position(stepper)
    page.wait_for_timeout(1200)
    assert position(stepper) == paused


def test_next_change_shows_a_signed_diff_and_its_block(stepper):
    press(stepper, "Next change")
    expect(stepper.locator(".is-added")).to_contain_text(re.compile(r"^\+.*phi"))
    expect(stepper.locator(".irlab-node.is-current")).to_contain_text("%join")
    assert any(stepper.locator(".irlab-tag").all_text_contents())


def test_every_step_lists_what_python_does_and_nothing_moves(page, stepper):
    listings = json.loads(page.locator(".jp-OutputArea-output").last.inner_text())
    layouts = set()
    for lines in listings:
        shown = stepper.locator(".irlab-st-row:not(.is-removed) .irlab-st-code").all_inner_texts()
        assert [line.strip() for line in shown[1:-1]] == lines
        boxes = [each.bounding_box() for each in (stepper, stepper.get_by_role("slider"))]
        layouts.add(tuple(round(box[key]) for box in boxes for key in ("x", "width", "height")))
        stepper.press("ArrowRight")
    assert len(layouts) == 1


def test_outline_folds_and_jumps(stepper):
    press(stepper, "Outline")
    entries = stepper.get_by_role("treeitem")
    part(stepper, "fold").first.click()
    expect(entries).to_have_count(1)
    part(stepper, "fold").click()
    sentence = entries.nth(1).get_attribute("title")
    entries.nth(1).click()
    expect(part(stepper, "sentence")).to_have_text(sentence)
    press(stepper, "Outline")


def test_a_click_lights_up_a_definition_and_its_uses(page, stepper):
    stepper.locator('[data-v="%v"]').last.click()
    expect(stepper.locator(".is-definition")).to_have_count(1)
    expect(stepper.locator(".is-use")).to_have_count(2)
    stepper.locator('[data-v="%v"]').first.click()
    expect(stepper.locator(".is-use")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    assert position(stepper) == 2


def test_toggles(stepper):
    press(stepper, "Dominator tree")
    expect(stepper.get_by_role("img", name="Dominator tree of @f")).to_be_visible()
    press(stepper, "Control flow")
    expect(stepper.get_by_text("!note")).to_be_hidden()
    stepper.get_by_label("Metadata").check()
    expect(stepper.get_by_text("!note")).to_be_visible()
    stepper.get_by_label("Metadata").uncheck()


def test_markup_in_a_name_stays_text(stepper):
    expect(part(stepper, "listing")).to_contain_text('%"</script><b>x"')


def test_the_last_step_shows_the_failure_and_its_verdict(page):
    stepper = page.locator(".irlab-stepper").nth(2)
    expect(part(stepper, "failure")).to_be_hidden()
    press(stepper, "Last step")
    expect(part(stepper, "failure").locator("img")).to_be_visible()
    expect(part(stepper, "verdict")).to_have_text("✗ wrong it differs for <b>0</b>")


def test_a_long_trace_draws_only_the_outline_in_sight(page):
    stepper = page.locator(".irlab-stepper").last
    press(stepper, "Outline")
    press(stepper, "Last step")
    assert position(stepper) > 10_000
    expect(part(stepper, "function")).to_have_text("@f39")
    expect(stepper.get_by_role("treeitem", selected=True)).to_be_visible()
    assert stepper.get_by_role("treeitem").count() < 30


def test_jupyterlab_keeps_its_shortcuts_after_a_click(run_cells, lab):
    page = run_cells("keys.ipynb", "import irlab", IR, TRACE, "'next'")
    page.set_viewport_size({"width": 1366, "height": 768})
    stepper, cells = page.locator(".irlab-stepper"), page.locator(".jp-Notebook .jp-Cell")
    active = re.compile("jp-mod-active")

    press(stepper, "Next step")
    with page.expect_response(lambda response: response.request.method == "PUT" and "keys.ipynb" in response.url):
        page.keyboard.press("Control+s")
    assert "mem2reg: " in (lab.root / "keys.ipynb").read_text()

    press(stepper, "Outline")
    page.keyboard.type("add x 00")  # outside a text box these add, delete and cut cells, and restart the kernel
    expect(stepper.get_by_role("searchbox")).to_have_value("add x 00")
    expect(cells).to_have_count(4)

    part(stepper, "sentence").click()
    page.keyboard.press("Escape")
    expect(cells.nth(2)).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(cells.nth(1)).to_have_class(active)

    part(stepper, "sentence").click()
    page.keyboard.press("Shift+Enter")
    expect(cells.nth(3)).to_have_class(active)
    expect(part(stepper, "count")).to_have_text(re.compile("^1 /"))
    expect(part(stepper, "bar")).to_be_in_viewport(ratio=1)


def test_enter_and_space_press_a_button_in_jupyterlab(page, stepper):
    stepper.get_by_label("Next step").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Space")
    assert position(stepper) == 3


def test_an_untrusted_notebook_keeps_colours_and_alignment(browser, lab):
    function = irlab.parse("define i8 @f(i8 %x) {\n%r = and i8 %x, 3\nret i8 %r\n}")["f"]
    pictures = [to_html(function), to_html(irlab.known_bits(function["r"]))]
    outputs = [nbformat.v4.new_output("display_data", {"text/html": html}) for html in pictures]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=outputs)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.root / "untrusted.ipynb")
    with open_notebook(browser, lab, "untrusted.ipynb") as page:
        expect(page.locator(".irlab-code .irlab-k").first).to_have_css("color", "rgb(0, 128, 0)")
        expect(page.locator(".irlab-derivation td").last).to_have_css("text-align", "left")
        assert page.locator(".irlab style").count() == 0
