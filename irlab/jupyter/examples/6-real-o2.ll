; The real -O2 on a sum (needs opt): opt:default<O2>
define i32 @sum(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %total = phi i32 [ 0, %entry ], [ %more, %body ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %more = add nsw i32 %total, %i
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %total
}
