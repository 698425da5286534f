import pytest

import irlab
from irlab.jupyter.playground import FILE

TWO = "define i8 @f(i8 %x) #0 { %r = add i8 %x, 1 ret i8 %r }\ndefine void @g() { ret void }\nattributes #0 = { cold }"
COPY = "void copy(int *restrict a, int *restrict b) {" + "".join(f"a[{n}] = b[{n}];" for n in range(8)) + "}"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def texts_in_menu(playground):
    menu, texts = playground.controls["example"], {}
    for title in menu.options:
        menu.value = title
        texts[title] = playground._editor.value
    return texts


def test_a_function_comes_with_its_module():
    assert "function = @f" in repr(irlab.playground(irlab.parse(TWO)["f"], "dce"))


def test_typed_text_outlives_a_look_at_an_example():
    playground = irlab.playground()
    playground._editor.value = TWO
    playground.controls["example"].value = "Neighbouring loads"
    assert "@sum" in playground._editor.value
    playground.controls["example"].value = "Your own"
    assert playground._editor.value == TWO and playground.controls["passes"].value == "mem2reg,instcombine"


def test_c_in_place_of_ir_points_to_the_menu():
    playground = irlab.playground()
    playground._editor.value = COPY
    playground.controls["passes"].value = "dce"
    assert "choose C in the language menu" in repr(playground)


def test_the_target_menu_wins_over_the_cpu_that_clang_names(llvm_tool):
    llvm_tool("clang")
    playground = irlab.playground(COPY, "mem2reg,load-store-vectorizer")
    for target, type in [("x86-64", "<4 x i32>"), ("x86-64 with AVX", "<8 x i32>")]:
        playground.controls["target"].value = target
        assert f"load {type}" in repr(playground)


def test_why_not_answers_in_place():
    playground = irlab.playground(TWO, "instcombine")
    for question, answer in [("%r", "%r"), ("%q", "no instruction is named"), ("%r, %r, %r", "name one instruction")]:
        playground._question.value = question
        assert answer in playground._explanation.outputs[0]["data"]["text/plain"]


def test_running_the_cell_again_brings_back_text_that_was_never_run():
    irlab.playground()._editor.value = TWO
    assert irlab.playground()._editor.value == TWO
    assert irlab.playground(COPY)._editor.value == COPY


def test_an_edited_example_is_a_new_entry():
    playground = irlab.playground()
    playground._editor.value = TWO
    playground.controls["example"].value = "Neighbouring loads"
    example = playground._editor.value
    playground._editor.value += "; mine"
    texts = texts_in_menu(irlab.playground())
    assert [texts[title] for title in ("Your own", "Your own 2", "Neighbouring loads")] == [
        TWO,
        example + "; mine",
        example,
    ]


def test_two_playgrounds_keep_both_edits_of_one_draft():
    first = irlab.playground()
    first._editor.value = TWO
    second = irlab.playground()
    first._editor.value += "; first"
    second._editor.value += "; second"
    assert {TWO + "; first", TWO + "; second"} <= set(texts_in_menu(irlab.playground()).values())


@pytest.mark.parametrize("damaged", ['{"Your own": ["C", "dce", "int f', "[1]", '{"Your own": 1}'])
def test_a_damaged_file_of_drafts_is_left_alone_and_named(tmp_path, damaged):
    (tmp_path / FILE).write_text(damaged)
    playground = irlab.playground()
    playground._editor.value = TWO
    assert FILE in playground._unsaved.value
    assert (tmp_path / FILE).read_text() == damaged
    assert irlab.playground()._editor.value == TWO


def test_why_not_answers_for_the_text_in_the_editor():
    playground = irlab.playground(TWO, "instcombine")
    playground._editor.value = TWO.replace("%r", "%fresh")
    playground._question.value = "%r"
    assert "no instruction is named" in playground._explanation.outputs[0]["data"]["text/plain"]


def test_ir_in_place_of_c_points_to_the_menu():
    playground = irlab.playground(TWO)
    playground.controls["language"].value = "C"
    assert repr(playground).endswith("choose LLVM IR in the language menu")


def test_passes_with_no_comma_between_them():
    assert "as in 'mem2reg,instcombine'" in repr(irlab.playground(TWO, "mem2reg instcombine"))
