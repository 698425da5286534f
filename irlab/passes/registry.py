"""The passes by name, irlab's and a learner's, and the text of a pipeline in the spelling of `opt`."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from itertools import groupby
from typing import Any

from irlab.errors import IRLabError, UnknownName
from irlab.ir import Function
from irlab.passes import early_cse, indvars, instcombine, licm, printers, sccp, simplifycfg, vectorizer
from irlab.passes.dce import dce
from irlab.passes.instcombine import variants as instcombine_variants
from irlab.passes.instcombine.rule import Decisions, Rule
from irlab.passes.mem2reg import mem2reg
from irlab.passes.vectorizer import offsets
from irlab.passes.vectorizer import variants as vectorizer_variants
from irlab.trace import Recorder

PASSES: dict[str, Callable[..., None]] = {
    "verify": lambda function, trace: None,  # every pass is followed by the verifier
    "dce": dce,
    "mem2reg": mem2reg,
    "sccp": partial(sccp.sccp, decisions=sccp.Decisions()),
    "simplifycfg": simplifycfg.simplifycfg,
    "early-cse": partial(early_cse.early_cse, decisions=early_cse.Decisions()),
    "licm": partial(licm.licm, decisions=licm.Decisions()),
    "instcombine": instcombine.instcombine,
    "indvars": partial(indvars.indvars, decisions=indvars.Decisions()),
    "load-store-vectorizer": partial(vectorizer.vectorize, decisions=offsets.Decisions()),
}
# For each pass: its record of decisions, and for each variant the decisions that it replaces.
VARIANTS: dict[str, tuple[Callable[..., object], Mapping[str, Mapping[str, object]]]] = {
    "sccp": (sccp.Decisions, sccp.VARIANTS),
    "early-cse": (early_cse.Decisions, early_cse.VARIANTS),
    "licm": (licm.Decisions, licm.VARIANTS),
    "instcombine": (Decisions, instcombine_variants.VARIANTS),
    "indvars": (indvars.Decisions, indvars.VARIANTS),
    "load-store-vectorizer": (offsets.Decisions, vectorizer_variants.VARIANTS),
}
PRINTERS: dict[str, Callable[[Function], str]] = {
    "domtree": printers.print_domtree,
    "known-bits": printers.print_known_bits,
    "scalar-evolution": printers.print_scalar_evolution,
}
REAL_PASSES = re.findall(r"(\S+) (\S+) (.*)", (files("irlab.passes") / "real_passes.txt").read_text("utf-8"))[1:]

Pass = Callable[[Function, Recorder], None]

_LOOP_PASSES = r"^(?:opt:)?(?:(licm.*)|loop(?:-mssa)?\((.*)\))"  # those that opt does not wrap by itself
_NESTED = r"\((?:[^()]|" * 6 + r"\(\)" + r")*\)" * 6  # parentheses, as deep as opt's pipelines go
OWN: dict[str, Pass | Rule] = {}  # a learner's; defining a name again replaces it, so a cell can be rerun


def register(name: str, definition: Pass | Rule) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][-\w.]*", name)):
        raise IRLabError(f'a rule or pass needs a name such as "my-fold", not {name!r}')
    if name in PASSES or name == "print" or name in VARIANTS["instcombine"][1]:
        raise IRLabError(f"'{name}' is the name of one of irlab's own passes or variants; choose another")
    OWN[name] = definition


def function_pass(name: str) -> Callable[[Pass], Pass]:
    """Make `def my_pass(function, trace)` a pass that pipelines can name."""

    def decorate(run: Pass) -> Pass:
        try:
            inspect.signature(run).bind("function", "trace")
        except TypeError:
            raise IRLabError("a pass takes two arguments: def my_pass(function, trace)") from None
        register(name, run)
        return run

    return decorate


def split_passes(passes: str) -> list[str]:
    """The pass names. opt's nesting, as in `function(loop(indvars))`, changes nothing here, except after `opt:`."""
    if re.search(r"<[^>]*,", passes):
        raise IRLabError('within <...> the separator is a semicolon, as in "instcombine<a;b>"')
    if apart := re.search(r"([^\s,;(<]+)\s+(\w[^\s,()]*)", passes):
        raise IRLabError(f"put a comma between passes, as in '{apart[1]},{apart[2]}'")
    names = re.findall(rf"opt:[^,()]*(?:{_NESTED})?|[^,()]+\(?", re.sub(r"\s", "", passes))
    return [name for name in names if not re.fullmatch(r"(module|function|loop|loop-mssa)\(|invalidate<all>", name)]


def plain_passes(passes: str) -> str:
    """The pipeline as LLVM would know it: no variants, and InstCombine in place of a rule of your own."""
    names = [name if name.startswith(("print<", "opt:")) else name.partition("<")[0] for name in split_passes(passes)]
    # opt takes the kind of the whole pipeline from its first pass. After a module pass, any kind may follow.
    if names[1:] and any(name in ("indvars", "licm") or name.startswith("opt:") for name in names):
        names = ["verify", *(re.sub(_LOOP_PASSES, r"function(loop-mssa(\1\2))", name) for name in names)]
    runs = groupby((name.removeprefix("opt:") for name in names), key=lambda name: isinstance(OWN.get(name), Rule))
    return ",".join("instcombine" if are_rules else ",".join(run) for are_rules, run in runs)


def only_looks(name: str) -> bool:
    """Whether the pass changes nothing, and so runs on a function that is marked optnone too."""
    return name == "verify" or name.startswith("print<")


def resolve(text: str, write: Callable[[str], None]) -> Pass:
    """The pass that a name such as "instcombine<skip-phi>" stands for. A `print<...>` pass calls `write`.

    LLVM: `PassBuilder::parsePassPipeline`.
    """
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
        if name == "default" or any(name == real for _, real, _ in REAL_PASSES):
            raise IRLabError(f"irlab has no pass named '{name}'; write opt:{text} to run the real one")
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
    return partial(stage, rules=[*added, *instcombine.RULES]) if added else stage
