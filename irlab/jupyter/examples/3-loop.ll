; A bounds check in a loop: indvars
define void @clear(ptr %row) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, 64
  br i1 %inside, label %body, label %done
body:
  %cell = getelementptr i8, ptr %row, i32 %i
  store i8 0, ptr %cell
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 48
  br i1 %more, label %loop, label %done
done:
  ret void
}
