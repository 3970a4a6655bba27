// Compiler attributes, and the name of the instruction set that this translation unit targets.
#pragma once

// GCC's attributes, vectors and `asm`. clang-cl has them too, though it does not define __GNUC__.
#if defined(__GNUC__) || defined(__clang__)
#define WEFT_GNU_EXTENSIONS 1
#endif

// Unoptimised builds inline nothing: forced inlining there only makes huge stack frames.
#if defined(WEFT_GNU_EXTENSIONS) && defined(__OPTIMIZE__)
#define WEFT_INLINE [[gnu::always_inline]] inline
#define WEFT_FLATTEN [[gnu::flatten]]
#elif !defined(WEFT_GNU_EXTENSIONS)
#define WEFT_INLINE __forceinline
#define WEFT_FLATTEN
#else
#define WEFT_INLINE inline
#define WEFT_FLATTEN
#endif

#if defined(WEFT_GNU_EXTENSIONS)
#define WEFT_NOINLINE [[gnu::noinline]]
#define WEFT_COLD [[gnu::cold, gnu::noinline]]
#else
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_COLD __declspec(noinline)
#endif

// For a function that only passes values on, and is called from a WEFT_FLATTEN one. GCC optimises
// each WEFT_INLINE function with all that it calls, so layers of those would multiply its work.
// Clang flattens only the calls that it can see, and so needs to be told.
#if defined(__GNUC__) && !defined(__clang__)
#define WEFT_LAYER inline
#else
#define WEFT_LAYER WEFT_INLINE
#endif

// For a long piece of a WEFT_FLATTEN function. GCC then inlines it once, in linear time. Clang's
// time is quadratic in the length of the whole, so there it stays a call.
#if defined(__GNUC__) && !defined(__clang__)
#define WEFT_LONG_PIECE
#else
#define WEFT_LONG_PIECE WEFT_NOINLINE
#endif

// For a function that runs once per evaluation and loops over a handful of axes or operands. One
// copy of it is enough, and unrolling it would only cost compile time.
#if defined(__clang__) && defined(__OPTIMIZE__)
#define WEFT_SETUP [[gnu::noinline]] __attribute__((minsize))
#else
#define WEFT_SETUP WEFT_NOINLINE
#endif

// The engine is all that does not depend on a formula. With WEFT_COMPILED, which the CMake target
// weft::compiled defines, it is built once from the sources in compiled/, and only declared here.
//
// - WEFT_ENGINE marks the declaration of one of its functions, in some NAME.hpp. WEFT_ENGINE_INLINE
//   marks the definition, in NAME.inl.hpp, which NAME.hpp includes unless WEFT_COMPILED is defined.
// - WEFT_PREBUILT(f<T>) names an instance that the engine holds, of a WEFT_ENGINE function
// template.
#if !defined(WEFT_COMPILED)
#define WEFT_ENGINE
#define WEFT_ENGINE_INLINE inline
#define WEFT_PREBUILT(...) static_assert(true)
#else
// The tag keeps the linker from taking an inline function, or one that has other containers in
// mind, in place of the engine's.
#if defined(__GNUC__) && defined(_GLIBCXX_DEBUG)
#define WEFT_ENGINE [[gnu::abi_tag("compiled", "glibcxx_debug")]]
#elif defined(__GNUC__)
#define WEFT_ENGINE [[gnu::abi_tag("compiled")]]
#else
#define WEFT_ENGINE
#endif
#define WEFT_ENGINE_INLINE
#define WEFT_PREBUILT(...) extern template decltype(__VA_ARGS__) __VA_ARGS__
#endif

// WEFT_UNROLL unrolls the loop that follows, whose trip count must be a constant. WEFT_UNROLL_BY_4
// is for a loop of any length.
#if defined(__clang__)
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_UNROLL_BY_4 _Pragma("unroll 4")
#elif defined(__GNUC__)
#define WEFT_UNROLL _Pragma("GCC unroll 64")
#define WEFT_UNROLL_BY_4 _Pragma("GCC unroll 4")
#else
#define WEFT_UNROLL
#define WEFT_UNROLL_BY_4
#endif

// Code whose instructions depend on the compiler's flags lives in `inline namespace WEFT_ISA`, so
// that files built with different flags never share it through the linker.
#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define WEFT_ISA_AVX512 1
#define WEFT_ISA avx512
#elif defined(__AVX2__) && (defined(__FMA__) || !defined(WEFT_GNU_EXTENSIONS))
#define WEFT_ISA_AVX2 1
#define WEFT_ISA avx2
#elif defined(__SSE2__) || defined(_M_X64)
#define WEFT_ISA_SSE2 1
#define WEFT_ISA sse2
#elif defined(__aarch64__) || defined(_M_ARM64)
#define WEFT_ISA_NEON 1
#define WEFT_ISA neon
#else
#error "weft needs x86-64 or AArch64"
#endif

namespace weft::detail {
inline namespace WEFT_ISA {

/// A function outside the inline namespace that reaches a kernel takes this as a defaulted template
/// argument, which puts the instruction set into its mangled name.
struct this_isa {};

}  // namespace WEFT_ISA
}  // namespace weft::detail
