; RUN: irlab opt -S -passes=simplifycfg %s | FileCheck %s

@g = global i8 0
@target = global ptr blockaddress(@address_taken, %kept)

; An arm keeps its flags and !range, which give poison at worst, but not !noundef.
; CHECK-LABEL: @diamond(
; CHECK-NEXT: entry:
; CHECK-NEXT: %up = add nsw i8 %x, 1
; CHECK-NEXT: %v = load i8, ptr @g, align 1, !range !{{[0-9]+$}}
; CHECK-NEXT: %r.select = select i1 %c, i8 %up, i8 %v
; CHECK-NEXT: ret i8 %r.select
define i8 @diamond(i1 %c, i8 %x) {
entry:
  br i1 true, label %head, label %dead
dead:
  br label %join
head:
  br i1 %c, label %then, label %else
then:
  %up = add nsw i8 %x, 1
  br label %join
else:
  %v = load i8, ptr @g, align 1, !range !0, !noundef !1
  br label %join
join:
  %r = phi i8 [ %up, %then ], [ %v, %else ], [ 0, %dead ]
  ret i8 %r
}

; CHECK-LABEL: @division(
; CHECK: then:
; CHECK-NEXT: udiv
define i8 @division(i1 %c, i8 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %q = udiv i8 1, %x
  br label %join
join:
  %r = phi i8 [ %q, %then ], [ 0, %entry ]
  ret i8 %r
}

; Only one of two empty blocks can go, or the phi could not tell them apart.
; CHECK-LABEL: @empty(
; CHECK: phi i8 [ 2, %two ], [ 0, %entry ]
define i8 @empty(i8 %x) {
entry:
  switch i8 %x, label %one [ i8 2, label %two ]
one:
  br label %join
two:
  br label %join
join:
  %r = phi i8 [ 0, %one ], [ 2, %two ]
  ret i8 %r
}

; CHECK-LABEL: @address_taken(
; CHECK: kept:
; CHECK: pad:
; CHECK-NEXT: landingpad
define void @address_taken(ptr %p) personality ptr @throws {
entry:
  indirectbr ptr %p, [label %kept, label %call]
kept:
  br label %call
call:
  invoke void @throws() to label %normal unwind label %pad
normal:
  br label %exit
pad:
  %caught = landingpad { ptr, i32 } cleanup
  br label %exit
exit:
  ret void
}

declare void @throws()

!0 = !{i8 0, i8 2}
!1 = !{}
