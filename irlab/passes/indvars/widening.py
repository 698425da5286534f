"""Give a counter the type that the loop extends it to. LLVM: `WidenIV` in SimplifyIndVar.cpp.

    %i = phi i32 [ 0, %entry ], [ %next, %loop ]        %iv = phi i64 [ 0, %entry ], [ %iv.next, %loop ]
    %index = sext i32 %i to i64                    =>
    %next = add nsw i32 %i, 1                           %iv.next = add nsw i64 %iv, 1

Where the narrow counter would wrap, the wide one goes on. So a sext needs nsw, and a zext needs nuw.
"""

from collections.abc import Callable

from irlab.analysis.loops import Loop
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expander import can_expand, convert, expand
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.analysis.values import is_well_defined
from irlab.ir import Instruction, Type, Value, build, predicates, reach
from irlab.passes.indvars.users import ARITHMETIC, erase_unused, replace_and_erase

WrapTest = Callable[[ScalarEvolution, Expr, bool, list[Instruction]], bool]


def has_flag(se: ScalarEvolution, counter: Expr, signed: bool, about: list[Instruction]) -> bool:
    """Whether the addrec has the flag that makes its extension an addrec too."""
    flag = wrap_flag(signed)
    with se.asked(f"whether {about[0].ref} has {flag}"):
        proved = se.flags.prove(counter, signed)
    question = f"Does {counter} have {flag}, so that a wide counter would take the same values?"
    return se.trace.check(proved, question, about, proved and counter.flags[flag].reason, name="counter-has-flag")


def widen(phi: Instruction, loop: Loop, se: ScalarEvolution, cannot_wrap: WrapTest) -> None:
    """LLVM: `WidenIV::createWideIV`, with the type that `visitIVCast` chooses."""
    check, counter, legal = se.trace.check, se.of(phi), se.layout.legal_widths
    family = reach([phi], lambda member: (user for user in member.users if _is_derived(user, loop, se)))
    casts = [user for member in family for user in member.users if user.opcode in ("sext", "zext") and user in loop]
    if not check(casts, f"the loop extends {phi.ref} or an addrec made from it", phi, name="is-extended", role="match"):
        return
    listed = f"the data layout lists {', '.join(f'i{width}' for width in legal) or 'none; n32:64 would list two'}"
    casts = [c for c in casts if check(c.type.width in legal, f"{c.type} is legal", [phi, c], listed, name="is-legal")]
    # A phi that trails another recovers from a poison start, and a counter of its own would not.
    is_steady = phi not in se.values.trailing_phis or is_well_defined(phi.value_from(loop.entries[0]))
    is_counter = counter.is_affine and counter.loop is loop and is_steady
    if not (casts and check(is_counter, f"{phi.ref} counts in fixed steps", [phi, *casts], name="is-counter")):
        return
    # A `zext nneg` is a sext too, so either flag will do for it.
    kinds = [True] if any(cast.opcode == "sext" or cast.flags for cast in casts) else []
    kinds += [False] if any(cast.opcode == "zext" for cast in casts) else []
    type = max((cast.type for cast in casts), key=lambda type: type.width)
    ordered = [member for block in loop.blocks for member in block if member in family]
    for signed in kinds:
        if cannot_wrap(se, counter, signed, [phi, *casts]) and Widening(ordered, loop, se, type, signed).run(casts):
            return


def _is_derived(user: Instruction, loop: Loop, se: ScalarEvolution) -> bool:
    return (user.opcode in ARITHMETIC or "disjoint" in user.flags) and user in loop and se.of(user).loop is loop


class Widening:
    """Each narrow value gets a wide copy that equals its extension, unless the narrow one is poison."""

    def __init__(self, family: list[Instruction], loop: Loop, se: ScalarEvolution, type: Type, signed: bool) -> None:
        self.phi, self.loop, self.se, self.type, self.signed = family[0], loop, se, type, signed
        self.flag, self.wide = wrap_flag(signed), dict[Value, Instruction]()
        self.proved = {self.flag} & se.of(self.phi).flags.keys()  # empty if a variant has forced the widening
        self.may_wrap: dict[Value, Instruction] = {}  # for a member, the operation that lacks the flag
        for member in family[1:]:
            culprits = [self.may_wrap[operand] for operand in member.operands if operand in self.may_wrap]
            if culprits or not member.flags & {self.flag, "disjoint"}:
                self.may_wrap[member] = culprits[0] if culprits else member
        self.members = [member for member in family if member not in self.may_wrap]

    def run(self, casts: list[Instruction]) -> bool:
        """Widen, if that removes any of the casts."""
        phi, se, trace = self.phi, self.se, self.se.trace
        casts = [cast for cast in casts if self._can_replace(cast)]
        update, about = phi.value_from(self.loop.latches[0]), [phi, *casts]
        step = resize(se, se.of(phi).step, self.type.width, self.signed)
        statement, is_copied = f"irlab can write the step {step} as IR", update in self.members
        if not (casts and (is_copied or trace.check(can_expand(step), statement, about, name="step", role="limit"))):
            return False
        wide = self._add_counter(update, step)
        trace.edit(f"add the {self.type} counter {wide.ref} beside {phi.ref}", wide)
        for cast in casts:
            copy = convert("trunc", self.wide[cast.operands[0]], cast.type, cast)
            sentence = f"replace {cast.ref} with {copy.ref}"
            replace_and_erase(cast, copy, se)
            trace.edit(sentence, cast)
        sentence = f"give the other users of {phi.ref} the wide counter or a trunc of it, and erase {phi.ref}"
        trace.edit(sentence, [phi, *self._retire_narrow()])
        return True

    def _can_replace(self, cast: Instruction) -> bool:
        check, narrow, kind = self.se.trace.check, cast.operands[0], "sext" if self.signed else "zext"
        culprit, about = self.may_wrap.get(narrow), [self.phi, cast]
        statement = f"each operation from {self.phi.ref} to {cast.ref} has {self.flag}"
        if culprit:
            return check(False, statement, about, f"`{culprit}` lacks it", name="operations-have-flag")
        is_same = cast.opcode == kind or cast.flags or self.se.bounds(self.se.of(narrow)).signed[0] >= 0
        return check(is_same, f"{cast.ref} is known to equal the {kind} of {narrow.ref}", about, name="same-extension")

    def _extend(self, value: Value, user: Instruction) -> Value:
        place = user if value in self.loop else self.loop.entries[0].terminator
        return convert("sext" if self.signed else "zext", self.wide.get(value, value), self.type, place)

    def _add_counter(self, update: Value, step: Expr) -> Instruction:
        phi, (entry,), (latch,) = self.phi, self.loop.entries, self.loop.latches
        wide = self.wide[phi] = build.phi(self.type, name="indvars.iv").insert_before(phi)
        for member in self.members[1:]:
            left, right = (self._extend(operand, member) for operand in member.operands)
            name = "indvars.iv.next" if member is update else member.name and f"{member.name}.wide"
            self.wide[member] = build.binary(member.opcode, left, right, member.flags, name).insert_before(member)
        if not (following := self.wide.get(update)):
            following = build.binary("add", wide, expand(step, entry.terminator), self.proved, "indvars.iv.next")
            following.insert_before(latch.terminator)
        first = self._extend(phi.value_from(entry), phi)
        wide.set_incoming((following if source is latch else first, source) for source in phi.incoming)
        return wide

    def _retire_narrow(self) -> list[Instruction]:
        """Compares move to the wide type, and other users get a trunc. Returns those compares."""
        users = dict.fromkeys(user for member in self.members for user in member.users if user in self.loop)
        # Sign extension keeps both orders; zero extension only the unsigned one.
        compares = [u for u in users if u.opcode == "icmp" and (self.signed or not predicates.is_signed(u.predicate))]
        for compare in compares:
            compare.set_operands([self._extend(operand, compare) for operand in compare.operands])
        truncs = [build.cast("trunc", self.wide[member], member.type) for member in self.members]
        for member, trunc in zip(self.members, truncs, strict=True):
            trunc.set_flags(self.proved)
            trunc.insert_before((member is self.phi and member.parent.first_insertion_point) or member)
            member.replace_all_uses_with(trunc)
        erase_unused([*truncs, *self.members], self.se)
        return compares
