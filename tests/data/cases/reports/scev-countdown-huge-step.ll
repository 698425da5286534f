; RUN: irlab opt -passes='print<scalar-evolution>' -disable-output %s 2>&1 | FileCheck %s
; Fault: (start - end + step - 1) / step wraps in the count of a > loop. Reported as llvm/llvm-project#187472.
; Right result: %level is 126, -1, -128, so the back edge is taken twice.
; opt-22: WRONG; it counts 0, and after its indvars the program never ends.
; irlab differs on purpose.

; CHECK: backedge-taken count is i8 2

define i32 @main() {
entry:
  br label %drop
drop:
  %level = phi i8 [ 126, %entry ], [ %lower, %more ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %more ]
  %above = icmp sgt i8 %level, -9
  br i1 %above, label %more, label %done
more:
  %lower = add nsw i8 %level, -127
  %trips.next = add i32 %trips, 1
  br label %drop
done:
  ret i32 %trips
}
