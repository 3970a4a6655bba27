// A producer that is defined here and nowhere else: each row, with its elements in reverse.
#include <string>

#include "support/testing.hpp"

namespace weft::detail {

struct mirror_op {
  static constexpr node_facts facts{
      .kind = node_kind::producer, .name = "mirror", .kernel = pattern::scan_epilogue};
};

template <class T>
class mirror_producer final : public producer {
 public:
  mirror_producer(const bound_stage& s, const producer_request& request)
      : x_(s.operands[0]), epilogue_(request.epilogue) {}

  axis_groups groups() const override { return {axis_bit(0), axis_bit(1)}; }
  int workers() const override { return 1; }
  index_t scratch_bytes() const override { return x_.shape[1] * size_of<T>; }
  std::string describe() const override { return "one row at a time"; }

  void run(std::byte* scratch) const override {
    const index_t cols = x_.shape[1];
    for (index_t row = 0; row < x_.shape[0]; ++row) {
      read_run(x_, x_.offset_of({{row, cols - 1}}, 2), -x_.strides[1], cols, scratch);
      epilogue_({0, row, 0, 1, cols, scratch, cols}, 0);
    }
  }

 private:
  const bound_operand& x_;
  function_ref<void(const finished_block&, int)> epilogue_;
};

template <class T>
struct cpu_implementation<this_isa, mirror_op, T, T> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return space.make<mirror_producer<T>>(s, request);
  }
};

}  // namespace weft::detail

TEST_CASE("producers: a new one needs no change elsewhere, and takes an epilogue") {
  const auto x = sample(1, 5, 37);
  const auto mirrored = weft::detail::make_node<float, weft::detail::sizes_of<decltype(x)>>(
      x.shape(), weft::detail::mirror_op{}, x);
  STATIC_REQUIRE(weft::plan_of<decltype(mirrored - x)>.kernels == 1);
  CHECK(same(mirrored - x, flip<1>(values_of(x)) - values_of(x), float_tolerance));
}
