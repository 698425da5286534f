; RUN: irlab opt -S -passes=licm %s | FileCheck %s

; Below the loop's test, only a division that cannot fail may move.
; CHECK-LABEL: @division(
; CHECK-NEXT: entry:
; CHECK-NEXT: %half = sdiv i8 %a, 2
; CHECK-NEXT: br label %head
define i8 @division(i8 %n, i8 %a, i8 %b) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %exit
body:
  %half = sdiv i8 %a, 2
  %negated = sdiv i8 %a, -1
  %q = udiv i8 %half, %b
  %next = add i8 %i, %q
  br label %head
exit:
  ret i8 %i
}

; %sure runs anyway and keeps its metadata. %safe is speculated, and loses !noundef.
; CHECK-LABEL: @loads(
; CHECK-NEXT: entry:
; CHECK-NEXT: %sure = load i8, ptr %p, align 1, !noundef
; CHECK-NEXT: %safe = load i8, ptr %r, align 1{{$}}
; CHECK-NEXT: br label %head
define i8 @loads(ptr %p, ptr %q, ptr dereferenceable(1) %r) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sure = load i8, ptr %p, align 1, !noundef !0
  %more = icmp ult i8 %i, %sure
  br i1 %more, label %body, label %exit
body:
  %safe = load i8, ptr %r, align 1, !noundef !0
  %wide = load i16, ptr %r, align 1
  %unsafe = load i8, ptr %q
  %next = add i8 %safe, %unsafe
  br label %head
exit:
  ret i8 %i
}

; CHECK-LABEL: @clobbered(
; CHECK: loop.preheader:
; CHECK-NEXT: %apart = load i8, ptr %r
; CHECK-NEXT: br label %loop
define void @clobbered(ptr %p, ptr %q, ptr noalias %r, i1 %c) {
entry:
  br i1 %c, label %loop, label %exit
loop:
  %v = load i8, ptr %p
  %apart = load i8, ptr %r
  store i8 %apart, ptr %q
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @pinned(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %loop
define void @pinned(ptr %p, i8 %a, i1 %c) {
entry:
  br label %loop
loop:
  %volatile = load volatile i8, ptr %p
  %atomic = load atomic i8, ptr %p monotonic, align 1
  %vote = call i8 @vote()
  %hangs = call i8 @may_not_return()
  %q = udiv i8 1, %a
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; A cycle with two ways in is no loop, and an edge of an indirectbr cannot take a preheader.
; CHECK-LABEL: @no_preheader(
; CHECK: one:
; CHECK-NEXT: mul
; CHECK: loop:
; CHECK-NEXT: add
define void @no_preheader(ptr %p, i8 %a, i1 %c) {
entry:
  br i1 %c, label %one, label %two
one:
  %square = mul i8 %a, %a
  br label %two
two:
  indirectbr ptr %p, [label %one, label %loop]
loop:
  %twice = add i8 %a, %a
  br label %loop
}

declare i8 @vote() convergent memory(none) nounwind willreturn
declare i8 @may_not_return() memory(none) nounwind

!0 = !{}
