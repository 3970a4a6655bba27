// Every elementwise operation.
//
// An operation is one struct in `weft::detail::ops`, beside the public function that calls it:
//   name    as error messages show it
//   cost    about how many vector instructions it takes; 8 or more counts as costly
//   types   its type rule, usually inherited from rules.hpp
//   apply   written over simd/primitives.hpp, so that it runs on vectors and records on traces
//   slopes  or `slope`: its derivative, as slopes.hpp describes
#pragma once

#include <weft/ops/activation.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/transcendental.hpp>
