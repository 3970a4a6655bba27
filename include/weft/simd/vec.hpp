// Vectors and their primitives, without the maths.
#pragma once

#include <weft/simd/lanes.hpp>
#include <weft/simd/memory.hpp>
#include <weft/simd/primitives.hpp>
#include <weft/simd/types.hpp>
