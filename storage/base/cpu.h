#pragma once

// Compiles a function twice, and picks at start-up the copy that uses AVX2, BMI and POPCNT if the processor
// has them. The function must not throw: g++ 12 loses exceptions that cross such a call.
#if defined(__x86_64__) && !defined(TENON_SANITIZE) && !defined(__clang__)
#define TENON_TUNED [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
// The same for a function whose loops the compiler can turn into vectors, with a copy for AVX-512 too.
#define TENON_VECTORIZED                                    \
  [[gnu::flatten, gnu::optimize("vect-cost-model=dynamic"), \
    gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define TENON_TUNED
#define TENON_VECTORIZED
#endif
