"""A notebook that was run and saved, opened in another JupyterLab server with no cell run."""

import shutil

import nbformat
import pytest
from jupyterlab_driver import RED_OUTPUT, lab_server, open_notebook, run_all, save
from playwright.sync_api import expect

NAME = "second-day.ipynb"
PATIENCE = 60_000
TYPED = "define i8 @typed(i8 %x) {\n  ret i8 %x ; <b>mine</b>\n}"
CELLS = [
    "import irlab",
    "%%llvm module\ndefine i8 @f(i8 %x) {\n  %dead = add i8 %x, 1\n  ret i8 %x\n}",
    'irlab.optimize(module, "dce")',
    'irlab.explore(lambda x: irlab.run(module["f"], x), x=[11, 22])',
    "irlab.playground()",
]
TRACE, CONTROL, PLAYGROUND = 2, 3, 4


def output(page, cell):
    return page.locator(".jp-Cell").nth(cell).locator(".jp-Cell-outputArea")


def shows(place, text):
    expect(place).to_contain_text(text, use_inner_text=True, timeout=PATIENCE)


def assert_steps(place):
    place.locator(".irlab-stepper").press("Home")
    first = place.locator(".irlab-st-sentence").inner_text()
    place.get_by_label("Last step").click()
    expect(place.locator(".irlab-st-sentence")).not_to_have_text(first)


def assert_keeps_the_last_pictures(page):
    shows(output(page, CONTROL), "Shown with x = 22. The controls need a kernel: run the cells above, then this one.")
    shows(output(page, PLAYGROUND), "ret i8 %x ; <b>mine</b>")
    visible = page.locator(".jp-Notebook").inner_text()
    assert [text for text in ("model not found", "Loading widget", "javascript", "mount(") if text in visible] == []
    assert page.locator(RED_OUTPUT).count() == 0


@pytest.fixture(scope="module")
def saved(browser, tmp_path_factory):
    """The learner's folder and Jupyter's own, after a first sitting whose server has been stopped."""
    root, data = tmp_path_factory.mktemp("lessons"), tmp_path_factory.mktemp("jupyter")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, root / NAME)
    with lab_server(root, data=data) as lab, open_notebook(browser, lab, NAME) as page:
        run_all(page)
        output(page, CONTROL).get_by_label("x", exact=True).select_option("22")
        shows(output(page, CONTROL), "22")
        page.locator(".irlab-editor textarea").fill(TYPED)
        page.get_by_role("button", name="Run", exact=True).click()
        shows(output(page, PLAYGROUND), "on @typed.")
        page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === 'idle'")
        assert "The controls need a kernel" not in page.locator(".jp-Notebook").inner_text()
        save(page)
    return root, data


def test_after_a_restart_steppers_step_and_the_playground_has_its_text(browser, saved, tmp_path):
    root, data = saved
    with lab_server(shutil.copytree(root, tmp_path / "copy"), data=data) as lab:
        page = open_notebook(browser, lab, NAME)
        assert_keeps_the_last_pictures(page)
        assert_steps(output(page, TRACE))
        assert_steps(output(page, CONTROL))
        run_all(page)
        expect(page.locator(".irlab-editor textarea")).to_have_value(TYPED, timeout=PATIENCE)
        expect(output(page, CONTROL).get_by_label("x", exact=True)).to_be_visible()
        expect(output(page, CONTROL).locator(".irlab-stepper")).to_have_count(1)
        page.close()


def test_an_untrusted_copy_shows_pictures_and_steps_once_it_is_trusted(browser, lab, saved):
    shutil.copy(saved[0] / NAME, lab.root)
    with open_notebook(browser, lab, NAME) as page:
        assert_keeps_the_last_pictures(page)
        shows(output(page, TRACE), "%dead")
        shows(output(page, TRACE), "choose Trust Notebook")
        assert page.locator(".irlab-stepper").count() == 0
        page.evaluate("void jupyterapp.commands.execute('notebook:trust')")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        assert_steps(output(page, TRACE))
        assert_keeps_the_last_pictures(page)
