; A variable and a compare: mem2reg,instcombine
define i1 @is_small(i1 %wide, i32 %a, i32 %b) {
entry:
  %x = alloca i32
  store i32 %a, ptr %x
  br i1 %wide, label %other, label %join
other:
  store i32 %b, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  %padded = add nsw i32 %v, 8
  %small = icmp sle i32 %padded, 63
  ret i1 %small
}
