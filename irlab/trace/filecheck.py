"""A trace as a regression test in LLVM's style: the input, with CHECK lines that spell out the result."""

import re

from irlab.ir import Function, body_lines, clone_module, header_text
from irlab.trace.steps import Recording

# Strings, locals, attribute groups, and the two openers that mean something to FileCheck.
_SPECIAL = re.compile(r'%(?:"[^"]*"|[-\w.$]+)|"[^"]*"|#\d+|\[\[|\{\{')


def as_test(recording: Recording, passes: str) -> str:
    before = clone_module(next((listing.module for listing in recording.listings.values()), recording.module))
    for listing in recording.listings.values():
        before.add(recording.rebuild(listing))
    text = str(before)
    for name in (function.name for function in recording.module.definitions if function.name in recording.listings):
        header = header_text(before[name]) + "\n"
        text = text.replace(header, header + "".join(f"; {line}\n" for line in _checks(recording.module[name])), 1)
    return f"; RUN: opt -S -passes='{passes}' %s | FileCheck %s\n\n{text}"


def _checks(function: Function) -> list[str]:
    """Values become variables, since another version of a pass may name them otherwise."""
    values = {value.ref for value in function.values() if value.type.text != "void"}
    variables: dict[str, str] = {}

    def pattern(match: re.Match[str]) -> str:
        token = match[0]
        if token in variables:
            return f"[[{variables[token]}]]"
        if token in values:
            stem = re.sub(r"\W", "_", token[1:], flags=re.ASCII).upper()
            name = stem if stem[0].isalpha() else f"TMP{stem}"
            variables[token] = f"{name}_{len(variables)}" if name in variables.values() else name
            return f"[[{variables[token]}:%.*]]"
        return "#{{[0-9]+}}" if token[0] == "#" else re.sub(r"([\[{])\1", r"{{[\1][\1]}}", token)

    checks = [f"CHECK-LABEL: define {{{{.*}}}}{function.ref}("]
    for position, line in enumerate(body_lines(function)):
        text = f"{line.text}, !dbg" if "!dbg" in line.metadata else line.text  # or a last variable would take that in
        text = re.sub(r"= landingpad .*", "= landingpad", text)  # opt gives each clause a line
        text = re.sub(r"^resume \{(\S.*)\}", r"resume { \1 }", text)
        if not line.is_label:
            for part in [record.partition("(")[0] for record in line.records] + text.splitlines():
                directive = "CHECK:     " if checks[-1].endswith("= landingpad") else "CHECK-NEXT:"
                checks.append(f"{directive}    {_SPECIAL.sub(pattern, part.strip())}")
        elif position or function.entry.name:
            checks.append(f"CHECK:       {line.text}")
    return [*checks, "CHECK-NEXT:  }"]
