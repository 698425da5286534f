; RUN: irlab opt -S -passes=sccp %s | FileCheck %s
; RUN: irlab opt -S -passes='sccp<pessimistic>' %s | FileCheck %s --check-prefix=WORST

; %x stays 1 only if %then never runs, which is so only if %x stays 1.
; CHECK-LABEL: @still_one(
; CHECK-NOT: then:
; CHECK: ret i8 1
; WORST-LABEL: @still_one(
; WORST: then:
; WORST: ret i8 %x
define i8 @still_one(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %x = phi i8 [ 1, %entry ], [ %y, %latch ]
  %more = icmp slt i8 %i, %n
  br i1 %more, label %body, label %exit
body:
  %other = icmp ne i8 %x, 1
  br i1 %other, label %then, label %latch
then:
  br label %latch
latch:
  %y = phi i8 [ 2, %then ], [ %x, %body ]
  %next = add i8 %i, 1
  br label %head
exit:
  ret i8 %x
}

; CHECK-LABEL: @sum(
; CHECK: ret i8 %s
define i8 @sum(i8 %a) {
entry:
  br label %loop
loop:
  %s = phi i8 [ 0, %entry ], [ %t, %loop ]
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  %t = add i8 %s, %a
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %s
}

; Without a loop, pessimism gets there too.
; CHECK-LABEL: @dead_arm(
; CHECK: ret i8 7
; WORST-LABEL: @dead_arm(
; WORST: ret i8 7
define i8 @dead_arm(i8 %a) {
entry:
  %two = add i8 1, 1
  switch i8 %two, label %other [ i8 2, label %join ]
other:
  br label %join
join:
  %r = phi i8 [ 7, %entry ], [ %a, %other ]
  ret i8 %r
}

; Undef may be 3, but not poison. A division by zero is left alone, and a branch tells what %a is.
; CHECK-LABEL: @corners(
; CHECK: %lanes = phi
; CHECK: %q = udiv i8 3, 0
; CHECK: call void @use(i8 3, <2 x i8> %lanes, i8 %q, i8 6)
define void @corners(i8 %a) {
entry:
  %five = icmp eq i8 %a, 5
  br i1 %five, label %then, label %join
then:
  %six = add i8 %a, 1
  br label %join
join:
  %three = phi i8 [ undef, %entry ], [ 3, %then ]
  %lanes = phi <2 x i8> [ undef, %entry ], [ <i8 1, i8 poison>, %then ]
  %both = phi i8 [ 6, %entry ], [ %six, %then ]
  %q = udiv i8 %three, 0
  call void @use(i8 %three, <2 x i8> %lanes, i8 %q, i8 %both)
  ret void
}

declare void @use(i8, <2 x i8>, i8, i8)

; A branch above decides a second test of the same pointer.
; CHECK-LABEL: @tested_twice(
; CHECK: there:
; CHECK-NEXT: ret i1 false
define i1 @tested_twice(ptr %p) {
entry:
  %set = icmp ne ptr %p, null
  br i1 %set, label %there, label %absent
there:
  %again = icmp eq ptr %p, null
  ret i1 %again
absent:
  ret i1 true
}
