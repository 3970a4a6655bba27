#include "operands.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <numeric>
#include <stdexcept>

#include <sys/mman.h>

#include "timing.hpp"

namespace bench {
namespace {

/// The number of elements in each input, and last in the output.
std::vector<index> counts_of(const work& w) {
  const index n = w.count();
  const index last = w.sizes.back();
  switch (w.kind) {
    case op::arithmetic:
    case op::arithmetic_owning: return {n, n, n, n, n, n};
    case op::add_row:
    case op::rms_norm: return {n, last, n};
    case op::add_column: return {n, n / last, n};
    case op::channels_last:
    case op::softmax: return {n, n};
    case op::layer_norm: return {n, last, last, n};
    case op::reduce: return {n, n, n / w.around_axis()[1]};
    case op::fixed_product: return {n * last, n * last, n * last, n * last};
    case op::product:
    case op::linear: return {n / last, n / w.sizes[1], n / w.sizes[2]};
    case op::product_epilogue:
      return {n / last, n / w.sizes[1], last, n / w.sizes[2], n / w.sizes[2]};
    case op::convolution: {
      const convolution_sizes c(w);
      return {c.batch * c.inputs * c.side * c.side, c.outputs * c.filter(), 4 * c.outputs,
              c.results()};
    }
    case op::attention: return {n / w.sizes[2], n / w.sizes[1], n / w.sizes[1], n / w.sizes[2]};
    case op::adamw: return {n, n, n, n, 3 * n};
    case op::layer_norm_backward: return {n, n, last, 2 * n / last, n + 2 * last};
    default: return {n, n, n};
  }
}

index element_bytes(const work& w) { return w.is_double ? 8 : 4; }

template <class T>
void fill(void* data, index count, std::uint64_t& state) {
  std::generate_n(static_cast<T*>(data), count, [&state] {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<T>(static_cast<std::int32_t>(state >> 32)) * static_cast<T>(0x1p-31);
  });
}

/// Leaves only weights that 4 bits hold, so that results can be compared as closely as with 8.
void round_to_eighths(float* weights, index count) {
  for (index i = 0; i < count; ++i) weights[i] = i % 32 == 0 ? -1 : std::trunc(weights[i] * 8) / 8;
}

double tolerance_of(const work& w) {
  if (w.is_double) return 1e-11;
  // Each library rounds the weights in its own way, and some the activations too.
  if (w.stored != weights::full) return w.stored == weights::bf16 ? 0.02 : 0.05;
  // Some peers add a long run of floats one by one, and their error grows with its length.
  if (w.kind == op::layer_norm_backward) return 2e-7 * static_cast<double>(w.sizes[0]);
  const index length = w.kind == op::reduce ? w.around_axis()[1] : 0;
  return std::max(1e-4, 5e-9 * static_cast<double>(length));
}

}  // namespace

std::shared_ptr<void> allocate(index bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t size = (static_cast<std::size_t>(bytes) / huge_page + 1) * huge_page;
  void* data = std::aligned_alloc(huge_page, size);
  if (data == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(data, size, MADV_HUGEPAGE);
#endif
  return {data, [](void* p) { std::free(p); }};
}

double flops_of(const work& w) {
  const auto count = static_cast<double>(w.count());
  if (w.kind == op::convolution) {
    const convolution_sizes c(w);
    return c.groups == c.inputs ? 0 : 2 * static_cast<double>(c.results() * c.filter());
  }
  if (w.kind == op::attention) return w.sizes[1] == 1 ? 0 : (w.causal ? 2 : 4) * count;
  if (w.kind == op::fixed_product) return 2 * count * static_cast<double>(w.sizes[1] * w.sizes[1]);
  return w.kind == op::product || w.kind == op::product_epilogue || w.narrow_a ? 2 * count : 0;
}

double bytes_of(const work& w) {
  std::vector<index> counts = counts_of(w);
  if (w.stored == weights::bf16) counts[1] /= 2;
  // A scale of 16 bits serves 32 weights.
  if (w.stored == weights::int8 || w.stored == weights::int4)
    counts[1] = counts[1] / 64 * (w.stored == weights::int8 ? 17 : 9);
  return static_cast<double>(std::accumulate(counts.begin(), counts.end(), index{0}) *
                             element_bytes(w));
}

operands::operands(const work& w) {
  static_cast<work&>(job_) = w;
  const std::vector<index> counts = counts_of(w);
  // A gap of a few cache lines keeps arrays whose size is a power of two out of each other's sets.
  std::vector<index> offsets{0};
  for (const index count : counts)
    offsets.push_back(offsets.back() + (count * element_bytes(w) / 64 + 9) * 64);
  memory_ = allocate(offsets.back());
  char* const base = static_cast<char*>(memory_.get());

  std::uint64_t state = 1;
  for (std::size_t i = 0; i + 1 < counts.size(); ++i) {
    job_.inputs.at(i) = base + offsets[i];
    (w.is_double ? fill<double> : fill<float>)(job_.inputs[i], counts[i], state);
  }
  if (w.stored == weights::int4) round_to_eighths(static_cast<float*>(job_.inputs[1]), counts[1]);
  job_.output = base + offsets[counts.size() - 1];
  output_count_ = counts.back();
}

job operands::on(int threads) const {
  job result = job_;
  result.threads = threads;
  return result;
}

std::vector<double> operands::check(const entries& all) const {
  return job_.is_double ? check_as<double>(all) : check_as<float>(all);
}

template <class T>
std::vector<double> operands::check_as(const entries& all) const {
  T* const out = job_.out<T>();
  const auto tolerance = static_cast<T>(tolerance_of(job_));
  std::vector<T> expected;
  T typical = 0;
  std::vector<double> seconds;
  for (const entry& e : all) {
    std::fill_n(out, output_count_, std::numeric_limits<T>::quiet_NaN());
    if (e.start) e.start();
    seconds.push_back(time_turn(e, 1));
    if (e.deliver) e.deliver();
    if (expected.empty()) {
      expected.assign(out, out + output_count_);
      const double total = std::accumulate(out, out + output_count_, 0.0,
                                           [](double sum, T x) { return sum + std::abs(x); });
      typical = static_cast<T>(total / static_cast<double>(output_count_));
    }
    const auto [wanted, found] = std::mismatch(
        expected.begin(), expected.end(), out,
        [&](T x, T y) { return std::abs(x - y) <= tolerance * (std::abs(x) + typical); });
    if (wanted != expected.end()) {
      throw std::runtime_error("MISMATCH at element " + std::to_string(found - out) + ": " +
                               all[0].name + " gives " + std::to_string(*wanted) + ", and " +
                               e.name + " gives " + std::to_string(*found));
    }
  }
  return seconds;
}

}  // namespace bench
