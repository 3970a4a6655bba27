// The CPU as the place where the suite runs. This unit needs none of the GPU headers.
#include "conformance.hpp"
#include "precision.hpp"
#include "properties.hpp"

namespace weft::gpu_test {
namespace {

struct cpu {
  bool has_double = true;
  bool has_subnormals = true;
  bool computes = true;

  template <class T, std::size_t Rank>
  weft::tensor<T, Rank> put(const weft::tensor<T, Rank>& x) const {
    return x;
  }
  template <class E>
  reference::array get(const E& formula) const {
    return as_array(weft::tensor<typename E::value_type, E::rank>(formula));
  }
};

}  // namespace

blocks conform_on_cpu(bool only_blocks) {
  if (!only_blocks) {
    conformance<cpu>({}).operations();
    precision<cpu>({}).run();
  }
  return conformance<cpu>({}).network_blocks();
}

std::vector<outcome> random_cases_on_cpu() { return random_cases(cpu{}); }

}  // namespace weft::gpu_test
