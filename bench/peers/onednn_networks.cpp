// oneDNN's convolution, its products with narrow weights, and attention made of its primitives.
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include <omp.h>

#include "onednn.hpp"

namespace bench {
namespace {

using type = memory::data_type;

memory filled(const memory::desc& layout, const std::vector<float>& values) {
  const memory result(layout, cpu());
  std::copy(values.begin(), values.end(), static_cast<float*>(result.get_data_handle()));
  return result;
}

/// Inputs lie in [-1, 1), so one scale serves for all that become 8-bit.
constexpr float int8_step = 1.0F / 127;

/// Without VNNI, oneDNN's sums of 8-bit products saturate, and its results are wrong.
bool saturates() {
  const auto has = [](dnnl::cpu_isa wanted) {
    const auto bits = static_cast<unsigned>(wanted);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
  };
  return !has(dnnl::cpu_isa::avx2_vnni) && !has(dnnl::cpu_isa::avx512_core_vnni);
}

/// Rounds `from` into `to`.
std::function<void(dnnl::stream&)> converter(const memory& from, const memory& to) {
  dnnl::primitive_attr attributes;
  arguments args{{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
  if (to.get_desc().get_data_type() == type::s8) {
    attributes.set_scales_mask(DNNL_ARG_DST, 0);
    args[DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST] = filled(floats({1}, tag::a), {int8_step});
  }
  return [reorder = dnnl::reorder(from, to, attributes), args](dnnl::stream& stream) {
    reorder.execute(stream, args);
  };
}

/// With activations of the type `source`, to which they are rounded within the timing unless the
/// job has them so. Empty if oneDNN has only its reference code for that. Weights of 4 bits get 8.
entries narrow_linear_from(const job& j, type source, const char* name) {
  const auto [batch, m, k, n] = j.shape<4>();
  const type stored = j.stored == weights::bf16 ? type::bf16 : type::s8;
  const memory x(floats({m, k}, tag::ab), cpu(), j.inputs[0]);
  const memory y(floats({m, n}, tag::ab), cpu(), j.output);
  dnnl::primitive_attr attributes;
  arguments args{{DNNL_ARG_DST, y}};
  for (const auto& [argument, element] :
       {std::pair{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, stored}}) {
    if (element != type::s8) continue;
    attributes.set_scales_mask(argument, 0);
    args[DNNL_ARG_ATTR_SCALES | argument] = filled(floats({1}, tag::a), {int8_step});
  }
  if (stored == type::s8 && source != type::s8) {
    attributes.set_fpmath_mode(
        source == type::bf16 ? dnnl::fpmath_mode::bf16 : dnnl::fpmath_mode::strict, true);
  }
  const dnnl::matmul::primitive_desc plan(cpu(), {{m, k}, source, tag::ab},
                                          {{k, n}, stored, j.packed ? tag::any : tag::ba},
                                          y.get_desc(), attributes, true);
  if (!plan || std::string_view(plan.impl_info_str()).starts_with("ref")) return {};

  dnnl::stream stream(cpu());
  args[DNNL_ARG_WEIGHTS] = {plan.weights_desc(), cpu()};
  converter({floats({k, n}, tag::ba), cpu(), j.inputs[1]}, args[DNNL_ARG_WEIGHTS])(stream);
  args[DNNL_ARG_SRC] = source == type::f32 ? x : memory(plan.src_desc(), cpu());
  auto round = source == type::f32 ? nullptr : converter(x, args[DNNL_ARG_SRC]);
  if (round && j.narrow_a) std::exchange(round, nullptr)(stream);
  return {repeat(name, [product = dnnl::matmul(plan), args, round, stream]() mutable {
    if (round) round(stream);
    product.execute(stream, args);
    stream.wait();
  })};
}

}  // namespace

/// Batch norm is folded into the weights, and every operand is in the layout that oneDNN asks for.
entries convolution(const job& j) {
  const convolution_sizes c(j);
  const index filter = c.filter();
  std::vector<float> weights(j.in(1), j.in(1) + c.outputs * filter);
  std::vector<float> biases;
  for (index o = 0; o < c.outputs; ++o) {
    const auto norm = [&](index row) { return j.in(2)[row * c.outputs + o]; };
    const float scale = norm(2) / std::sqrt(norm(1) + variance_offset + norm_epsilon);
    for (index i = 0; i < filter; ++i) weights.data()[o * filter + i] *= scale;
    biases.push_back(norm(3) - norm(0) * scale);
  }
  const memory::dims in{c.batch, c.inputs, c.side, c.side};
  const memory::dims out{c.batch, c.outputs, c.out_side(), c.out_side()};
  memory::dims w{c.outputs / c.groups, c.inputs / c.groups, c.kernel, c.kernel};
  if (c.groups > 1) w.insert(w.begin(), c.groups);
  const memory bias = filled(floats({c.outputs}, tag::a), biases);
  dnnl::post_ops ops;
  ops.append_eltwise(algorithm::eltwise_relu, 0, 0);
  const memory::dims padding{c.padding(), c.padding()};
  const dnnl::convolution_forward::primitive_desc plan(
      cpu(), inference, algorithm::convolution_direct, floats(in, tag::any), floats(w, tag::any),
      bias.get_desc(), floats(out, tag::any), {c.stride, c.stride}, padding, padding,
      followed_by(ops));

  const memory result(plan.dst_desc(), cpu());
  const memory plain = filled(floats(w, c.groups > 1 ? tag::goihw : tag::oihw), weights);
  entries ways = execute(
      dnnl::convolution_forward(plan),
      {{DNNL_ARG_SRC, reordered({floats(in, tag::nhwc), cpu(), j.inputs[0]}, plan.src_desc())},
       {DNNL_ARG_WEIGHTS, reordered(plain, plan.weights_desc())},
       {DNNL_ARG_BIAS, bias},
       {DNNL_ARG_DST, result}});
  ways[0].deliver = [=] { reorder_into(result, {floats(out, tag::nhwc), cpu(), j.output}); };
  return ways;
}

/// Each thread takes blocks of queries, whose scores stay in its cache. It skips the keys that a
/// causal mask hides from a whole block.
entry attention_by_blocks(const job& j, index block) {
  const auto [heads, queries, keys, dim] = j.shape<4>();
  const auto keys_for = [=, keys = keys](index first) { return j.causal ? first + block : keys; };
  std::vector<dnnl::softmax_forward> softmaxes;
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  omp_set_num_threads(1);
  for (index first = 0; first < queries; first += block) {
    const auto scores = floats({block, keys_for(first)}, tag::ab);
    softmaxes.emplace_back(dnnl::softmax_forward::primitive_desc(
        cpu(), inference, algorithm::softmax_accurate, scores, scores, 1, attributes));
  }
  omp_set_num_threads(j.threads);
  std::vector<std::vector<memory>> views(static_cast<std::size_t>(j.threads));
  for (std::vector<memory>& own : views) {
    const memory room(floats({block, keys}, tag::ab), cpu());
    for (index first = 0; first < queries; first += block)
      own.emplace_back(floats({block, keys_for(first)}, tag::ab), cpu(), room.get_data_handle());
    own.push_back(room);
  }
  return repeat("oneDNN, blocks of " + std::to_string(block), [=, heads = heads, queries = queries,
                                                               keys = keys, dim = dim] {
#pragma omp parallel
    {
      dnnl::stream stream(cpu());
#pragma omp for schedule(dynamic)
      for (index task = 0; task < heads * queries / block; ++task) {
        const index head = task * block / queries;
        const index first = task * block % queries;
        const index seen = keys_for(first);
        const auto index_of_block = static_cast<std::size_t>(first / block);
        const memory& scores =
            views[static_cast<std::size_t>(omp_get_thread_num())][index_of_block];
        auto* const s = static_cast<float*>(scores.get_data_handle());
        dnnl::sgemm('N', 'T', block, seen, dim, 1 / std::sqrt(static_cast<float>(dim)),
                    j.in(0) + task * block * dim, dim, j.in(1) + head * keys * dim, dim, 0, s,
                    seen);
        for (index i = 0; j.causal && i < block; ++i)
          std::fill(s + i * seen + first + i + 1, s + (i + 1) * seen, -1e30F);
        softmaxes[index_of_block].execute(stream, {{DNNL_ARG_SRC, scores}, {DNNL_ARG_DST, scores}});
        dnnl::sgemm('N', 'N', block, dim, seen, 1, s, seen, j.in(2) + head * keys * dim, dim, 0,
                    j.out() + task * block * dim, dim);
      }
    }
  });
}

entries attention(const job& j) {
  entries ways;
  for (const index block : {1, 32, 64, 128, 256}) {
    if (j.sizes[1] % block == 0 && (block > 1 || j.sizes[1] == 1))
      ways.push_back(attention_by_blocks(j, block));
  }
  return ways;
}

entries narrow_linear(const job& j) {
  entries ways = narrow_linear_from(j, type::f32, "oneDNN");
  for (entry& e : narrow_linear_from(j, type::bf16, "oneDNN, bf16 x")) ways.push_back(e);
  if (j.stored == weights::bf16 || saturates()) return ways;
  for (entry& e : narrow_linear_from(j, type::s8, "oneDNN, 8-bit x")) ways.push_back(e);
  return ways;
}

}  // namespace bench
