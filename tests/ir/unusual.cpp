// Constructs whose IR the stored clang output lacks. It needs no headers, so it compiles for any target.
struct Guard { Guard(); ~Guard(); virtual int kind(); };
void work(int);

thread_local Guard per_thread;
extern "C" { int counter = 1; }
extern int other_name __attribute__((alias("counter")));

int exceptions(int x) {
  try { Guard guard; work(x); } catch (int code) { return code; } catch (...) { throw; }
  return per_thread.kind();
}

int computed_goto(int i) {
  static void *targets[] = {&&one, &&two};
  goto *targets[i];
one: return 1;
two: return 2;
}

int assembly_goto(int x) {
  asm goto("" : "+r"(x) : : "memory" : jumped);
  return x;
jumped: return x + 1;
}

int variadic(int count, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, count);
  return __builtin_va_arg(rest, int);
}

int atomics(int *p, int expected) {
  __atomic_compare_exchange_n(p, &expected, 1, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return __atomic_fetch_add(p, 1, __ATOMIC_RELEASE) + __atomic_load_n(p, __ATOMIC_ACQUIRE);
}

typedef float Lanes __attribute__((ext_vector_type(4)));
Lanes swizzle(Lanes a) { return a.wzyx * Lanes{1, 0.1f, -0.0f, __builtin_inff()}; }
long double wide(long double x, _BitInt(77) n) { return x * 1.1L + (n * n > 5); }
