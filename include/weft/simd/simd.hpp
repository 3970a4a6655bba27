// Vectors, their primitives and vector maths. docs/numbers.md gives the accuracy.
#pragma once

#include <weft/simd/math/activation.hpp>
#include <weft/simd/math/division.hpp>
#include <weft/simd/math/exponential.hpp>
#include <weft/simd/math/logarithm.hpp>
#include <weft/simd/math/trigonometric.hpp>
#include <weft/simd/vec.hpp>
