"""Does a goal follow from a premise? Three things keep the solver's share of that small.

Equations in the premise are solved and substituted, so the same instructions on equal values become one term.
The solver first tries with no knowledge of arithmetic, which is enough where only control flow has changed.
Products, quotients and floats, whose circuits are huge, are then tried as unknowns with a few true laws.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import combinations, product

from irlab.semantics.prover.solver import PRODUCTS, Search, Undecided, is_float
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, concat, ite, make, subterms, variable

EFFORT = 6_000_000  # for one question, in Z3's units of work
GLANCE = EFFORT // 20  # for one whose answer is most likely no
_REBUILD: dict[str, Callable[..., Term]] = {"ite": ite, "both": Term.__and__, "either": Term.__or__, "eq": Term.eq}
_REBUILD |= {"not": Term.__invert__, "add": Term.__add__, "concat": lambda high, low: concat([low, high])}


class Substitution(dict[Term, Term]):
    """Called on a term, it replaces its keys there and simplifies."""

    def __call__(self, root: Term) -> Term:
        for term in subterms([root], self):
            args = [self[arg] for arg in term.args]
            rebuild = _REBUILD.get(term.op) or partial(make, term.op, term.width, datum=term.datum)
            self[term] = args[0].bits(int(term.datum), term.width) if term.op == "extract" else rebuild(*args)
        return self[root]


class Premise:
    def __init__(self, premise: Term, deadline: float) -> None:
        self._deadline, self._rounds = deadline, list[Substitution]()
        while solved := _solutions(premise):
            self._rounds.append(solved)
            premise = solved(premise)
        # Also write an extension as what it equals, so that `sext i32 %i to i64` and a wide counter are one term.
        pairs = [c.args[::way] for c in _conjuncts(premise) if c.op == "eq" for way in (1, -1)]
        same = {a: b for a, b in pairs if a.op == "zext" or (a.op == "sext" and b.op != "zext")}
        self._rounds.append(Substitution(same))
        premise = self._rounds[-1](premise)
        self._rounds.append(Substitution((~c, FALSE) if c.op == "not" else (c, TRUE) for c in _conjuncts(premise)))
        self._premise = premise & all_of(map(Term.eq, same, same.values()))

    def simplified(self, term: Term) -> Term:
        return reduce(lambda term, replace: replace(term), self._rounds, term)

    def against(self, goal: Term, smallest: bool = False, effort: int = EFFORT) -> Callable[[Term], int] | None:
        """A state in which the premise is true and the goal false, or None if the goal follows."""
        formula = self._premise & ~self.simplified(goal)
        if formula is FALSE or not Search(formula, self._deadline, opaque=True).succeeds(effort=EFFORT):
            return None
        hard = [term for term in subterms([formula]) if _is_hard(term)]
        abstract = Substitution((term, variable(f"hard{n}", term.width)) for n, term in enumerate(hard))
        for version in (abstract(formula) & all_of(_laws(hard, abstract)), formula):
            if version is FALSE or not (search := Search(version, self._deadline)).succeeds(effort=effort):
                return None
            state = search.smallest(search.variables if smallest else ())
            if state[formula]:
                return lambda term: state[self.simplified(term)]
        raise Undecided

    def follows(self, goal: Term, effort: int = EFFORT) -> bool:
        try:
            return not self.against(goal, effort=effort)
        except Undecided:
            return False


def _conjuncts(root: Term) -> list[Term]:
    terms = [root]
    for term in terms:  # the list grows
        a, b = term.args if term.op == "eq" else (FALSE, FALSE)
        if term.op == "both" or (term.op == "not" and term.args[0].op == "either"):
            parts = term.args if term.op == "both" else [~arg for arg in term.args[0].args]
            terms += [part for part in parts if part not in terms]
        elif a.op == b.op in ("concat", "zext") and a.args[0].width == b.args[0].width:
            terms += map(Term.eq, a.args, b.args)
    return [term for term in terms if term.op not in ("both", "const")]


def _solutions(premise: Term) -> Substitution:
    """Unknowns that the premise fixes, each as a term that mentions none of them."""
    solved, used = Substitution(), set[Term]()
    for term in reversed(_conjuncts(premise)):  # the earliest claims are the simplest
        a, b = term.args if term.op == "eq" else (~term, FALSE) if term.op == "not" else (term, TRUE)
        for unknown, value in ((a, b), (b, a)):
            if unknown.op == "variable" and unknown not in solved and unknown not in used:
                parts = set(subterms([value]))
                if unknown not in parts and parts.isdisjoint(solved):
                    solved[unknown] = value
                    used |= parts
    return solved


def _is_hard(term: Term) -> bool:
    return is_float(term) or (term.op in PRODUCTS and all(arg.value is None for arg in term.args))


def _laws(hard: list[Term], abstract: Substitution) -> Iterator[Term]:
    """Equal operands give equal results, 0 * b = 0, and (a + 1) * b = a * b + b."""
    operands = {term: [abstract(arg) for arg in term.args] for term in hard}
    yield from (arg.ne(0) | abstract[term].eq(0) for term in hard if term.op == "mul" for arg in operands[term])
    for x, y in combinations(hard, 2):
        if (x.op, x.width, x.args[0].width) != (y.op, y.width, y.args[0].width):
            continue
        yield ~all_of(map(Term.eq, operands[x], operands[y])) | abstract[x].eq(abstract[y])
        if x.op == "mul":
            orders = (operands[x], operands[x][::-1]), (operands[y], operands[y][::-1])
            for (a, b), (c, d), more in product(*orders, (-2, -1, 0, 1, 2)):
                yield c.ne(a + more) | d.ne(b) | abstract[y].eq(abstract[x] + b * more)
