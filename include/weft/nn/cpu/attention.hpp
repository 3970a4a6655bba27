// Chooses the kernel of `attention`.
#pragma once

#include <weft/nn/attention.hpp>
#include <weft/nn/cpu/attention_few.hpp>
#include <weft/nn/cpu/attention_many.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
WEFT_ENGINE producer& make_attention(workspace& space, const attention_problem<T>& problem) {
  if (few_query_attention<T>::suits(problem)) return space.make<few_query_attention<T>>(problem);
  return space.make<many_query_attention<T>>(problem);
}
WEFT_PREBUILT(make_attention<float>);

}  // namespace WEFT_ISA

template <class T, class Q, class K, class V, class... Mask>
struct cpu_implementation<this_isa, attention_op, T, Q, K, V, Mask...> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    const isa_level level = dispatch_isa();
    const index_t* keys = s.operands[1].shape;
    attention_problem<T> problem{
        s.shape[0],
        s.shape[1],
        s.shape[1] / keys[1],
        s.shape[2],
        keys[2],
        block_reader<T>::template of<Q>(s.operands[0]),
        {block_reader<T>::template of<K>(s.operands[1]), &gemm::kernels_for<T, K>(level), keys[3]},
        {block_reader<T>::template of<V>(s.operands[2]), &gemm::kernels_for<T, V>(level),
         s.shape[3]},
        static_cast<T>(s.op<attention_op>().scale),
        s.op<attention_op>().is_causal != 0,
        nullptr,
        0,
        nullptr,
        &gemm::kernels_for<T>(level),
        request.epilogue,
        request.threads};
    if constexpr (sizeof...(Mask) > 0) {
      problem.mask = &s.operands[3];
      problem.mask_rank = s.operands[3].rank;
      problem.apply_mask = &apply_mask<T, Mask...>;
    }
    return make_attention(space, problem);
  }
};

}  // namespace weft::detail
