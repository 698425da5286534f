from jupyterlab_driver import RED_OUTPUT
from playwright.sync_api import expect

PATIENCE = 60_000


def test_the_playground_runs_what_is_typed_and_shows_errors_in_place(run_cells):
    page = run_cells("playground.ipynb", "import irlab\nirlab.playground()")
    output, editor = page.locator(".jp-Cell-outputArea").first, page.locator(".irlab-editor textarea")

    def shows(text):
        expect(output).to_contain_text(text, timeout=PATIENCE)

    def run(text):
        editor.fill(text)
        page.get_by_role("button", name="Run", exact=True).click()

    shows("Run mem2reg on @is_small.")
    run("define i8 @typed(i8 %x) {\n  %r = add i8 %x 1\n  ret i8 %r\n}")
    shows("editor:2:18: expected ','")
    run("define i8 @typed(i8 %x) {\n  %r = add i8 %r, 1\n  ret i8 %r\n}")
    shows("Only PHI nodes may reference their own value!")
    run("define void @one() { ret void }\ndefine void @two() { ret void }")
    shows("Run mem2reg on @one.")
    output.get_by_label("function", exact=True).select_option("@two")
    shows("Run mem2reg on @two.")

    run("define i8 @asked(i8 %x) {\n  %kept = add i8 %x, 1\n  ret i8 %kept\n}")
    shows("Run mem2reg on @asked.")
    output.get_by_label("why not", exact=True).fill("%kep")
    page.keyboard.press("Enter")
    shows("did you mean '%kept'?")

    output.get_by_label("example", exact=True).select_option("Moving a lane")
    shows("Run instcombine on @move.")
    output.get_by_label("variant", exact=True).select_option("instcombine<shuffle-at-block-start>")
    shows("Run instcombine<shuffle-at-block-start> on @move.")
    output.get_by_label("example", exact=True).select_option("Neighbouring loads")
    output.get_by_label("target", exact=True).select_option("NVPTX")
    shows("Run load-store-vectorizer on @sum.")

    run("int mine(int x) { return x; }")
    shows("choose C in the language menu")
    old_editor = editor.element_handle()
    page.keyboard.press("Shift+Enter")  # it runs the cell again
    page.wait_for_function("editor => !editor.isConnected", arg=old_editor)
    expect(editor).to_have_value("int mine(int x) { return x; }", timeout=PATIENCE)
    output.get_by_label("example", exact=True).select_option("Your own")
    shows("Run mem2reg on @asked.")
    assert page.locator(RED_OUTPUT).count() == 0
