// Measures the worst error of the vector maths, for the instruction set it is compiled for.
//
//   g++ -std=c++20 -O2 -march=native -Iinclude -Itests tools/ulp.cpp -o ulp
//   ./ulp [--step N] [function...]
//
// Functions of one float get every input, or every Nth. The rest are sampled.
// The exit status is 1 if any error is above 4.
#include <cstdio>
#include <cstdlib>

#include "simd/accuracy.hpp"

namespace {

namespace simd = weft::simd;
using accuracy::function;
using accuracy::worst_case;

constexpr std::size_t block = 1024;

/// Whether the error of some lane, judged by `estimate`, may be above `worst`.
bool may_be_worse(const float* got, const double* estimate, double worst, bool is_activation) {
  constexpr int lanes = simd::width<float>;
  const auto exact = simd::load<lanes>(estimate);
  const auto result = simd::load<lanes>(got);
  const auto power = simd::bit_cast<double>(simd::to_bits(exact) & (std::uint64_t{0x7FF} << 52));
  const auto unit = simd::at_least(power * 0x1p-23,
                                   is_activation ? accuracy::absolute_bound<float> / 4 : 0x1p-149);
  const auto close = simd::abs(simd::convert<double>(result) - exact) < unit * (worst - 1e-6);
  const auto rounded = simd::convert<float>(exact);
  const auto same = (rounded == result) | ((rounded != rounded) & (result != result));
  return !simd::all(simd::mask_cast<float>(close & (unit < 0x1p1000)) | same);
}

/// The C library would take an hour over all inputs, so the double version of the function, itself
/// sampled against the C library, screens them. The C library then judges each one that may be the
/// worst so far, and one of every block regardless.
worst_case<float> exhaust(const function<float>& f, const function<double>& screen,
                          std::uint64_t step, worst_case<float> worst) {
  float x[block];
  float got[block];
  double wide[block];
  double estimate[block];
  for (std::uint64_t first = 0; first >> 32 == 0; first += block * step) {
    for (std::size_t i = 0; i < block; ++i) {
      x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(first + i * step));
      wide[i] = x[i];
    }
    f.compute(x, x, got, block);
    screen.compute(wide, wide, estimate, block);
    worst.consider(f, x[0], 0, got[0]);
    for (std::size_t i = 0; i < block; i += simd::width<float>) {
      if (!may_be_worse(got + i, estimate + i, worst.error, f.is_activation)) continue;
      for (std::size_t k = i; k < i + simd::width<float>; ++k) worst.consider(f, x[k], 0, got[k]);
    }
  }
  return worst;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string_view> names(argv + 1, argv + argc);
  std::uint64_t step = 1;
  if (names.size() >= 2 && names[0] == "--step") {
    step = std::clamp(std::strtoull(argv[2], nullptr, 10), 1ULL, 1ULL << 20);
    names.erase(names.begin(), names.begin() + 2);
  }
  const auto singles = accuracy::functions<float>();
  const auto doubles = accuracy::functions<double>();
  for (const std::string_view name : names) {
    if (std::any_of(singles.begin(), singles.end(), [&](const auto& f) { return f.name == name; }))
      continue;
    (void)std::fprintf(stderr, "ulp: no function is called %s\n", name.data());
    return 2;
  }

  std::printf("%-10s %6s %-32s %6s %s\n", simd::active_isa().data(), "float", "at", "double", "at");
  bool passed = true;
  for (std::size_t i = 0; i < singles.size(); ++i) {
    const function<float>& f = singles[i];
    if (!names.empty() && std::find(names.begin(), names.end(), f.name) == names.end()) continue;
    const std::size_t samples = std::max<std::size_t>(4000000 / step, 200000);
    worst_case<float> single = accuracy::sample(f, samples);
    if (f.operands == 1) single = exhaust(f, doubles[i], step, single);
    const worst_case<double> wide = accuracy::sample(doubles[i], samples);
    const bool pair = f.operands == 2;
    std::printf("%-10s %6.2f %-16.9g", f.name.data(), single.error, double{single.x});
    std::printf(pair ? "%-16.9g" : "                ", double{single.y});
    std::printf(pair ? " %6.2f %.17g %.17g\n" : " %6.2f %.17g\n", wide.error, wide.x, wide.y);
    (void)std::fflush(stdout);
    passed = passed && single.error <= 4 && wide.error <= 4;
  }
  return passed ? 0 : 1;
}
