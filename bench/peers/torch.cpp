// PyTorch's fused kernels, through its C++ library.
#include <cstring>
#include <memory>

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/api/include/torch/version.h>

#include "support.hpp"

namespace bench {
namespace {

entry adamw(const job& j) {
  const index n = j.count();
  const auto state = [&](index k) { return at::from_blob(j.out() + k * n, {n}); };
  constexpr adamw_settings s;
  entry step = repeat(
      "PyTorch", [s, w = state(0), m = state(1), v = state(2), g = at::from_blob(j.inputs[3], {n}),
                  count = at::full({}, s.step, at::kFloat)] {
        const c10::InferenceMode inference;
        at::_fused_adamw_(w, g, m, v, {}, count, s.rate, s.beta1, s.beta2, s.decay, s.epsilon,
                          false, false);
      });
  step.start = [j] { start_adamw(j); };
  return step;
}

/// While it lives, PyTorch gets the job's output for a tensor of that size. So its result lies
/// where the others' do, and it pays for no fresh pages.
class output_allocator final : public c10::Allocator {
 public:
  output_allocator(void* output, index bytes)
      : output_(output), bytes_(static_cast<std::size_t>(bytes)) {
    c10::SetCPUAllocator(this);
  }
  output_allocator(const output_allocator&) = delete;
  output_allocator& operator=(const output_allocator&) = delete;
  ~output_allocator() override { c10::SetCPUAllocator(usual_); }

  c10::DataPtr allocate(std::size_t bytes) override {
    return bytes == bytes_ ? c10::DataPtr(output_, c10::DeviceType::CPU) : usual_->allocate(bytes);
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  void* output_;
  std::size_t bytes_;
  c10::Allocator* usual_ = c10::GetCPUAllocator();
};

entry layer_norm_backward(const job& j) {
  const index rows = j.sizes[0];
  const index cols = j.sizes[1];
  const auto statistic = [&](index k) {
    return at::from_blob(static_cast<float*>(j.inputs[3]) + k * rows, {rows, 1});
  };
  return repeat(
      "PyTorch",
      [j, cols, x = at::from_blob(j.inputs[0], j.sizes), dy = at::from_blob(j.inputs[1], j.sizes),
       w = at::from_blob(j.inputs[2], {cols}), mean = statistic(0), rstd = statistic(1)] {
        const c10::InferenceMode inference;
        const output_allocator in_place(j.output, static_cast<index>(x.nbytes()));
        const auto [dx, dw, db] =
            at::native_layer_norm_backward(dy, x, {cols}, mean, rstd, w, w, {true, true, true});
        std::memcpy(j.out() + j.count(), dw.data_ptr(), dw.nbytes());
        std::memcpy(j.out() + j.count() + cols, db.data_ptr(), db.nbytes());
      });
}

/// It has no form that takes an output.
entry attention(const job& j) {
  const auto operand = [&](std::size_t input, index length) {
    return at::from_blob(j.inputs.at(input), {1, j.sizes[0], length, j.sizes[3]});
  };
  const auto result = std::make_shared<at::Tensor>();
  return repeat(
      "PyTorch",
      [result, q = operand(0, j.sizes[1]), k = operand(1, j.sizes[2]), v = operand(2, j.sizes[2]),
       causal = j.causal] {
        const c10::InferenceMode inference;
        *result = at::scaled_dot_product_attention(q, k, v, {}, 0, causal);
      },
      [result, j] { std::memcpy(j.output, result->contiguous().data_ptr(), result->nbytes()); });
}

entries prepare(const job& j) {
  if (j.kind != op::adamw && j.kind != op::layer_norm_backward && j.kind != op::attention)
    return {};
  at::set_num_threads(j.threads);
  switch (j.kind) {
    case op::adamw: return {adamw(j)};
    case op::layer_norm_backward: return {layer_norm_backward(j)};
    default: return {attention(j)};
  }
}

std::string version() { return TORCH_VERSION; }

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
