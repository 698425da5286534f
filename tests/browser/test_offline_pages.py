"""Saved steppers and the static site, opened as files with the network blocked."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

import irlab
from irlab.cli import main
from irlab.course.site import build_site

NAME = "</script><!--<script><b id=injected>"
IR = f'define i8 @"{NAME}"(i8 %x) {{\n  %"{NAME}" = add i8 %x, 1\n  %r = and i8 %x, 3\n  ret i8 %r\n}}\n'


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page asks for anything but a file, or if its script raises."""
    context = browser.new_context(offline=True)
    faults = []
    context.route(lambda url: not url.startswith("file:"), lambda route: (faults.append(route.request), route.abort()))

    def open_file(path):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert faults == []


def assert_steps(stepper):
    stepper.press("Home")
    first = stepper.locator(".irlab-st-count").inner_text()
    stepper.get_by_label("Last step").click()
    expect(stepper.locator(".irlab-st-count")).not_to_have_text(first)


def test_opt_writes_a_stepper_in_both_themes_and_names_stay_text(visit, tmp_path):
    (tmp_path / "f.ll").write_text(IR)
    assert main(["opt", "-passes=dce", "--html", str(tmp_path / "f.html"), str(tmp_path / "f.ll")]) == 0
    page = visit(tmp_path / "f.html")
    expect(page.locator(".irlab-st-listing")).to_contain_text(NAME)
    assert_steps(page.locator(".irlab-stepper"))
    assert page.locator("#injected").count() == 0
    for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(17, 17, 17)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".irlab-stepper")).to_have_css("background-color", paper)


def test_a_failed_pass_still_gets_its_page(visit, tmp_path, request):
    case = request.config.rootpath / "tests/data/cases/shuffle/source_phi_not_last.ll"
    assert main(["opt", "-passes=instcombine<shuffle-after-def>", "--html", str(tmp_path / "f.html"), str(case)]) == 1
    stepper = visit(tmp_path / "f.html").locator(".irlab-stepper")
    stepper.press("End")
    expect(stepper.locator(".irlab-st-failure")).to_contain_text("PHI nodes not grouped")


@pytest.mark.parametrize("record", [lambda f: irlab.run(f, 7), lambda f: irlab.known_bits(f["%r"])])
def test_runs_and_answers_are_saved_too(visit, tmp_path, record):
    recording = record(irlab.parse(IR)[NAME])
    recording.save(tmp_path / "f.html")
    page = visit(tmp_path / "f.html")
    expect(page.locator("h1")).to_have_text(recording.title)
    assert_steps(page.locator(".irlab-stepper"))
    with pytest.raises(irlab.IRLabError, match="cannot write"):
        recording.save(tmp_path / "absent" / "f.html")


def test_a_long_function_is_drawn_around_the_step(visit, tmp_path):
    chain = "".join(f"%v{n + 1} = add i8 %v{n}, 1\n" for n in range(1000))
    module = irlab.parse(f"define i8 @f(i8 %v0) {{\n{chain}%dead = xor i8 %v0, 1\nret i8 %v1000\n}}")
    irlab.optimize(module, "dce").save(tmp_path / "f.html")
    stepper = visit(tmp_path / "f.html").locator(".irlab-stepper")
    listing = stepper.locator(".irlab-st-listing")
    expect(listing.locator(".irlab-st-row")).to_have_count(300)
    expect(listing).not_to_contain_text("%v400 =")
    listing.get_by_role("button", name="more lines").click()
    expect(listing).to_contain_text("%v400 =")
    stepper.get_by_role("button", name="Next change").click()
    expect(listing.locator(".is-removed")).to_contain_text("%dead")
    expect(listing.locator(".is-removed")).to_be_in_viewport()


def write_lesson(path, prose, *sources):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[new_markdown_cell(prose), *map(new_code_cell, sources)]), path)


def test_the_site_links_its_lessons_steps_and_says_what_needs_a_kernel(visit, tmp_path):
    write_lesson(tmp_path / "course/00-start.ipynb", "# Start\n\n| a |\n|---|\n| [Go](01-first.ipynb) |")
    write_lesson(
        tmp_path / "course/01-first.ipynb",
        "# First\n\n[Back](00-start.ipynb)",
        "import irlab",
        f"%%llvm m\n{IR}",
        "irlab.optimize(m, 'dce')",
        "irlab.explore(lambda x: irlab.run(m.definitions[0], x), x=[1, 2])",
        "irlab.exercise('who-dominates').check(...)",
    )
    page = visit(build_site(tmp_path / "course", tmp_path / "site", print))
    page.get_by_role("link", name="Go").click()
    expect(page.locator(".irlab-stepper")).to_have_count(2)
    plain, under_a_control = (page.locator(".irlab-stepper").nth(n).get_by_label("Last step") for n in (0, 1))
    expect(plain).to_be_enabled()
    expect(under_a_control).to_be_disabled()  # it opens on its last step
    for stepper in page.locator(".irlab-stepper").all():
        assert_steps(stepper)
    expect(page.get_by_text("The controls need a kernel")).to_be_visible()
    expect(page.get_by_text("Checking an answer needs a kernel")).to_be_visible()
    assert page.locator("#injected").count() == 0
    page.get_by_role("link", name="Back").click()
    expect(page).to_have_title("Start")


def test_a_failing_lesson_stops_the_site(tmp_path):
    write_lesson(tmp_path / "course/00-start.ipynb", "# Start", "1 / 0")
    with pytest.raises(irlab.IRLabError, match=r"cell 2 of 00-start\.ipynb failed: ZeroDivisionError"):
        build_site(tmp_path / "course", tmp_path / "site", print)
