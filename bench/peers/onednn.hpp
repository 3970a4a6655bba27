// What the parts of the oneDNN peer share.
#pragma once

#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

#include "support.hpp"

namespace bench {

using dnnl::algorithm;
using dnnl::memory;
using tag = memory::format_tag;
using arguments = std::unordered_map<int, memory>;

inline constexpr auto inference = dnnl::prop_kind::forward_inference;

inline const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

inline memory::desc floats(const memory::dims& sizes, tag layout) {
  return {sizes, memory::data_type::f32, layout};
}

inline dnnl::primitive_attr followed_by(const dnnl::post_ops& ops) {
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(ops);
  return attributes;
}

inline void reorder_into(memory from, memory to) {
  dnnl::stream stream(cpu());
  dnnl::reorder(from, to).execute(stream, from, to);
  stream.wait();
}

inline memory reordered(const memory& from, const memory::desc& layout) {
  const memory to(layout, cpu());
  reorder_into(from, to);
  return to;
}

inline entries execute(const dnnl::primitive& primitive, const arguments& args) {
  return {repeat("oneDNN", [primitive, args, stream = dnnl::stream(cpu())]() mutable {
    primitive.execute(stream, args);
    stream.wait();
  })};
}

entries attention(const job& j);
entries convolution(const job& j);
entries narrow_linear(const job& j);

}  // namespace bench
