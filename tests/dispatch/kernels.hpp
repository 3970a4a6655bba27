// What the baseline code of these tests calls in code built for wider instruction sets.
#pragma once

#include <cstdio>
#include <string>

#include <weft/core.hpp>

using vector = weft::tensor<float, 1>;

/// `a * b + a`, and the instruction set that weft says it ran on.
vector combine(const vector& a, const vector& b, std::string& isa);

/// Frees `x`, and returns the thread count that this side sees.
int consume(vector x);

inline std::string isa_in(const std::string& explanation) {
  const std::size_t end = explanation.find(" with ");
  const std::size_t start = explanation.rfind(' ', end - 1) + 1;
  return explanation.substr(start, end - start);
}

/// Defined both in the wide code and in a library that is linked after it. Left to itself, the
/// linker would keep the wide one.
struct shared_inline {
  shared_inline() : half(0.5F) { half = half * half + half * half; }
  virtual ~shared_inline() = default;
  virtual float scale(float x) const { return x * half; }
  float half;
};

float scale_in_late_library(float x);
float scale_in_wide_code(float x);
float static_table_sum();
