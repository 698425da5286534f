; RUN: irlab opt -S -passes=early-cse %s | FileCheck %s

; The coroutine may resume on another thread, where @g has another address.
; CHECK: call void @u(ptr %b)
@g = thread_local global i32 0
declare void @u(ptr)
define void @f() presplitcoroutine {
  %a = call ptr @llvm.threadlocal.address.p0(ptr @g)
  call void @u(ptr %a)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  %b = call ptr @llvm.threadlocal.address.p0(ptr @g)
  call void @u(ptr %b)
  ret void
}
declare nonnull ptr @llvm.threadlocal.address.p0(ptr nonnull) nocallback nofree nosync nounwind speculatable willreturn memory(none)
