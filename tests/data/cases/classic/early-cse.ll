; RUN: irlab opt -S -passes=early-cse %s | FileCheck %s

; CHECK-LABEL: @flags(
; CHECK-NEXT: %a = add nuw i8 %x, %y
; CHECK-NEXT: ret i8 %a
define i8 @flags(i8 %x, i8 %y) {
  %a = add nuw nsw i8 %x, %y
  %b = add nuw i8 %y, %x
  ret i8 %b
}

; CHECK-LABEL: @metadata(
; CHECK-NEXT: %a = load i8, ptr %p, align 1{{$}}
; CHECK-NEXT: ret i8 %a
define i8 @metadata(ptr %p) {
  %a = load i8, ptr %p, align 1, !range !0
  %b = load i8, ptr %p, align 1
  ret i8 %b
}

; A store is remembered, and makes older loads stale.
; CHECK-LABEL: @stores(
; CHECK: %again = load i8, ptr %p
; CHECK-NEXT: %r = add i8 %again, %x
define i8 @stores(ptr %p, ptr %q, i8 %x) {
entry:
  %first = load i8, ptr %p
  store i8 %x, ptr %q
  %stored = load i8, ptr %q
  %again = load i8, ptr %p
  %r = add i8 %again, %stored
  ret i8 %r
}

; The entries of %then end with it, and a join starts a generation.
; CHECK-LABEL: @scopes(
; CHECK: join:
; CHECK-NEXT: %b = mul i8 %x, %x
; CHECK-NEXT: %w = load i8, ptr %p
; CHECK-NEXT: %r = select i1 %c, i8 %b, i8 %w
define i8 @scopes(ptr %p, i8 %x) {
entry:
  %v = load i8, ptr %p
  %c = icmp slt i8 %v, %x
  br i1 %c, label %then, label %join
then:
  %a = mul i8 %x, %x
  store i8 %a, ptr %p
  br label %join
join:
  %b = mul i8 %x, %x
  %w = load i8, ptr %p
  %d = icmp sgt i8 %x, %v
  %r = select i1 %d, i8 %b, i8 %w
  ret i8 %r
}

; CHECK-LABEL: @kept(
; CHECK-COUNT-2: load volatile
; CHECK-COUNT-2: load atomic
; CHECK-COUNT-2: call i8 @vote()
; CHECK-NEXT: %pure1 = call i8 @pure()
; CHECK-NEXT: %pure3 = call range(i8 0, 2) i8 @pure()
define void @kept(ptr %p) {
  %volatile1 = load volatile i8, ptr %p
  %volatile2 = load volatile i8, ptr %p
  %atomic1 = load atomic i8, ptr %p acquire, align 1
  %atomic2 = load atomic i8, ptr %p acquire, align 1
  %vote1 = call i8 @vote()
  %vote2 = call i8 @vote()
  %pure1 = call i8 @pure()
  %pure2 = call i8 @pure()
  %pure3 = call range(i8 0, 2) i8 @pure()
  ret void
}

declare i8 @vote() convergent memory(none)
declare i8 @pure() memory(none)

!0 = !{i8 0, i8 2}
