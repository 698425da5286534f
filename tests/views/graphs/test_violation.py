from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.views.graphs.violation import verification_html, violation_graph


def branching(join, name="%x", padding=""):
    return parse(f"""
        define i32 @f(i1 %c, i32 %a) {{
        entry:
          br i1 %c, label %then, label %join
        then:
          {padding}
          {name} = add i32 %a, 1
          {padding}
          br label %join
        join:
          {join}
        }}""")["f"]


def drawn(function):
    """The first violation's marked rows and marked edges."""
    graph = violation_graph(verify(function).violations[0])
    nodes = graph.diagram.nodes
    rows = [row.text for node in nodes.values() for row in node.rows if row.mark]
    assert all(row in graph.svg() for row in rows)
    return rows, [(nodes[e.source].title, nodes[e.target].title) for e in graph.diagram.edges if e.mark]


def test_valid_ir_says_so():
    assert "The IR is valid." in verification_html(verify(branching("ret i32 0")))


def test_the_definition_the_use_and_the_path_are_drawn():
    function = branching("ret i32 %x")
    assert drawn(function) == (
        ["%x = add i32 %a, 1  ← definition", "ret i32 %x  ← use"],
        [("%entry", "%join")],
    )
    markup = verification_html(verify(function))
    assert "does not dominate all uses" in markup and "%entry → %join" in markup and "<img" in markup


def test_the_path_to_a_phi_includes_the_edge_that_it_reads_on():
    _, edges = drawn(branching("%p = phi i32 [ %x, %then ], [ %x, %entry ]\n ret i32 %p"))
    assert edges == [("%entry", "%join")]


def test_a_long_block_still_shows_the_culprit():
    rows, _ = drawn(branching("ret i32 %x", padding="store i8 0, ptr null\n" * 50))
    assert rows[0] == "%x = add i32 %a, 1  ← definition"


def test_a_block_with_no_terminator():
    function = branching("ret i32 0")
    function["then"].last.erase()
    assert drawn(function) == (["%x = add i32 %a, 1  ← here"], [])


def test_an_empty_block_and_a_jump_out_of_the_function():
    function = branching("ret i32 0")
    function["join"].last.erase()
    function["then"].last.set_operand(0, branching("ret i32 0")["join"])
    assert verification_html(verify(function)).count("<img") == 2


def test_names_stay_text():
    name = '%"</script><i>"'
    markup = verification_html(verify(branching(f"add i32 {name}, 1\n" * 5 + "ret i32 0", name)))
    assert "<i>" not in markup and "</script>" not in markup


def test_many_violations_make_a_short_output():
    markup = verification_html(verify(branching("store i32 %x, ptr null\n" * 25 + "ret i32 0")))
    assert markup.count("<img") == 3 and "5 more" in markup
