import irlab

TWO = "define i8 @f(i8 %x) #0 { %r = add i8 %x, 1 ret i8 %r }\ndefine void @g() { ret void }\nattributes #0 = { cold }"
COPY = "void copy(int *restrict a, int *restrict b) {" + "".join(f"a[{n}] = b[{n}];" for n in range(8)) + "}"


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
