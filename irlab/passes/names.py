"""From the text of a pipeline, in the spelling of `opt`, to the passes that it names."""

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

from irlab.errors import IRLabError, UnknownName
from irlab.passes.catalogue import PASSES, PRINTERS
from irlab.passes.instcombine import RULES
from irlab.passes.instcombine.rule import Rule
from irlab.passes.registry import OWN, Pass
from irlab.passes.variants import VARIANTS


def split_passes(passes: str) -> list[str]:
    """The pass names. opt's nesting, as in `function(loop(indvars))`, changes nothing here."""
    if not isinstance(passes, str):
        raise IRLabError('name the passes in one string, such as "mem2reg,instcombine"')
    if re.search(r"<[^>]*,", passes):
        raise IRLabError('within <...> the separator is a semicolon, as in "instcombine<a;b>"')
    flat = re.sub(r"\b(?:module|function|loop|loop-mssa)\(|\)|\s", "", passes)
    return [name for name in flat.split(",") if name not in ("", "invalidate<all>")]


def plain_passes(passes: str) -> str:
    """The pipeline as LLVM would know it: no variants, and InstCombine in place of a rule of your own."""
    names = (name if name.startswith("print<") else name.partition("<")[0] for name in split_passes(passes))
    runs = groupby(names, key=lambda name: isinstance(OWN.get(name), Rule))
    return ",".join("instcombine" if are_rules else ",".join(run) for are_rules, run in runs)


def only_looks(name: str) -> bool:
    """Whether the pass changes nothing, and so runs on a function that is marked optnone too."""
    return name == "verify" or name.startswith("print<")


def resolve(text: str, write: Callable[[str], None]) -> Pass:
    """The pass that a name such as "instcombine<skip-phi>" stands for. A `print<...>` pass calls `write`."""
    name, _, parameters = text.removesuffix(">").partition("<")
    if name == "print":
        if parameters not in PRINTERS:
            raise UnknownName("analysis to print", parameters, PRINTERS)
        return lambda function, trace: write(PRINTERS[parameters](function))
    if (own := OWN.get(text)) is not None:
        return partial(PASSES["instcombine"], rules=[own]) if isinstance(own, Rule) else own
    if name not in PASSES:
        for owner, (_, variants) in VARIANTS.items():
            if name in variants:
                raise IRLabError(f"'{name}' is a variant, not a pass; write {owner}<{name}>")
        raise UnknownName("pass", name, [*PASSES, *OWN, *(f"print<{analysis}>" for analysis in PRINTERS)])
    return _with_parameters(name, parameters.split(";")) if parameters else PASSES[name]


def _with_parameters(name: str, parameters: list[str]) -> Pass:
    """Each parameter is a variant, or for InstCombine a rule of your own, which is tried before the others."""
    decisions, variants = VARIANTS.get(name, (dict, {}))
    rules = {key: own for key, own in OWN.items() if isinstance(own, Rule) and name == "instcombine"}
    replaced: dict[str, Any] = {}
    for parameter in parameters:
        if parameter not in variants and parameter not in rules:
            raise UnknownName(f"variant of {name}", parameter, [*variants, *rules])
        replaced |= variants.get(parameter, {})
    stage = partial(PASSES[name], decisions=decisions(**replaced))
    added = [rules[parameter] for parameter in parameters if parameter in rules]
    return partial(stage, rules=[*added, *RULES]) if added else stage
