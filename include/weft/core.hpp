// Tensors, views, elementwise operations, reductions and `matmul`: the quickest part to compile.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <weft/cpu/matmul.hpp>
#include <weft/eval/eval.hpp>
#include <weft/eval/explain.hpp>
#include <weft/expr/axes.hpp>
#include <weft/expr/function.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/reshape.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/statistics.hpp>
#include <weft/runtime/partition.hpp>
#include <weft/simd/simd.hpp>
#include <weft/tensor/makers.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
