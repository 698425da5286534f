import html
import re

import pytest

from irlab.ir.parser import parse
from irlab.ir.printer import line_of
from irlab.views import listing, page

DEBUG = """
@g = global i32 0

define i32 @f(i32 %x) !dbg !0 {
entry:
    #dbg_value(i32 %x, !0, !DIExpression(), !0)
  %y = add nsw i32 %x, 1, !dbg !0
  br label %done

done:
  ret i32 %y
}

!0 = !{}
"""


def text_of(markup):
    return html.unescape(re.sub(r"<style>.*?</style>|<summary>.*?</summary>|<[^>]*>", "", markup))


def without_metadata(markup):
    """The text that shows while the style sheet hides metadata."""
    token = r'<span class="irlab-\w(?: \w)?"[^>]*>([^<]*)</span>'
    return text_of(re.sub(r'<span class="irlab-meta">[^<]*</span>', "", re.sub(token, r"\1", markup)))


@pytest.mark.parametrize("word", ["samesign", "splat", "disjoint", "#dbg_value", "nneg", "captures"])
def test_recent_words_are_keywords(word):
    assert f'<span class="irlab-k k">{word}</span>' in listing.highlight(f"{word} (i8 1)")


@pytest.mark.parametrize(
    "text", ["", "\n  x ; a <b>", '%"a\\22</script>" = or <2 x i8> %0, ^ | ?', "<badref>", 'c"&amp;', "/* a"]
)
def test_highlighting_keeps_every_character(text):
    assert text_of(listing.highlight(text)) == text


def test_local_names_carry_themselves():
    markup = listing.highlight('%a.b = call i32 @f(i32 %0, ptr %"<b> c"), !dbg !1')
    assert [html.unescape(name) for name in re.findall('data-v="(.*?)"', markup)] == [
        "%a.b",
        "%0",
        '%"<b> c"',
    ]
    assert "<b>" not in markup


def test_a_label_carries_the_name_that_branches_use():
    assert 'data-v="%done"' in listing.line_html(line_of(parse(DEBUG)["f"]["done"]))


def test_a_row_keeps_its_metadata_apart():
    line = line_of(parse(DEBUG)["f"]["y"])
    assert text_of(listing.line_html(line)) == str(line)
    assert without_metadata(listing.line_html(line)) == "  %y = add nsw i32 %x, 1"


def test_a_listing_is_the_printed_text():
    module = parse(DEBUG)
    for ir in (module, module["f"]):
        markup = listing.listing_html(ir)
        assert text_of(markup).strip() == str(ir).strip()
        assert "!" not in without_metadata(markup)
        assert "<pre" in markup and "show metadata" in markup


def test_there_is_no_switch_without_metadata():
    assert "<details" not in listing.listing_html(parse("declare void @f()")["f"])


def test_a_big_module_folds_each_function():
    module = parse("".join(f"define void @f{n}() {{\n ret void\n}}\n" for n in range(600)))
    markup = listing.listing_html(module)
    assert markup.count("<details>") == 600
    assert "define void @f599() {" in markup  # past the budget for highlighting, but still there


def test_python_source_stays_text():
    source = 'def f(x):\n    return x < "</script>"  # why\n'
    markup = listing.python_html(source)
    assert text_of(markup) == source
    assert '<span class="irlab-k k">def</span>' in markup


def test_a_fragment_is_small_and_has_the_styles_that_it_needs():
    assert len(page.fragment("")) < 2500
    assert page.styles("views.css") + page.styles("graph.css") in page.fragment("<svg></svg>")
