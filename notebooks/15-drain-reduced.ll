target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @drain() {
entry:
  br label %for.cond

for.cond:
  %level.0 = phi i32 [ 2000000000, %entry ], [ %sub, %for.body ]
  %cmp = icmp sgt i32 %level.0, -900000000
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret i32 0

for.body:
  %sub = add nsw i32 %level.0, -1500000000
  br label %for.cond
}
