; Neighbouring loads: load-store-vectorizer
define i32 @sum(ptr %p, ptr %log) {
entry:
  %p1 = getelementptr inbounds i32, ptr %p, i64 1
  %p2 = getelementptr inbounds i32, ptr %p, i64 2
  %a = load i32, ptr %p, align 8
  %b = load i32, ptr %p1, align 4
  store i32 %a, ptr %log, align 4
  %c = load i32, ptr %p2, align 8
  %rest = add i32 %b, %c
  ret i32 %rest
}
