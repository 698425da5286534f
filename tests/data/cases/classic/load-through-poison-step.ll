; RUN: irlab opt -S -passes=simplifycfg %s | FileCheck %s

; %b is at the start of the object, but poison, so the load stays under its branch.
; CHECK: br i1 %c
; CHECK: load i32
define i32 @f(ptr dereferenceable(8) align 4 %p, i1 %c) {
e:
  %a = getelementptr inbounds i8, ptr %p, i64 100
  %b = getelementptr inbounds i8, ptr %a, i64 -100
  br i1 %c, label %t, label %j
t:
  %v = load i32, ptr %b, align 4
  br label %j
j:
  %r = phi i32 [%v,%t],[0,%e]
  ret i32 %r
}
