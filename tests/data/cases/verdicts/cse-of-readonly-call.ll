; The target is what early-cse makes, and is right.
; RUN: not irlab prove %s | FileCheck %s
; CHECK: Unknown: {{.*}} repeats a call of @g
declare i8 @g(i8) memory(read)
define i8 @src(i8 %x) {
  %a = call i8 @g(i8 %x)
  %b = call i8 @g(i8 %x)
  %r = add i8 %a, %b
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %a = call i8 @g(i8 %x)
  %r = add i8 %a, %a
  ret i8 %r
}
