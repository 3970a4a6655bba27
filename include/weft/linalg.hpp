// Linear algebra on matrices and batches of them, real or complex. Needs a LAPACK.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <weft/weft.hpp>

// After all that they build on.
#include <weft/linalg/determinants.hpp>
#include <weft/linalg/eigenvalues.hpp>
#include <weft/linalg/factors.hpp>
#include <weft/linalg/inverses.hpp>
#include <weft/linalg/norms.hpp>
#include <weft/linalg/singular.hpp>
#include <weft/linalg/systems.hpp>

/// The array API standard also has these here.
namespace weft::linalg {
using weft::cross;
using weft::diagonal;
using weft::matmul;
using weft::outer;
using weft::tensordot;
using weft::trace;
using weft::vecdot;
}  // namespace weft::linalg

#pragma pop_macro("max")
#pragma pop_macro("min")
