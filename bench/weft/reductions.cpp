// Reductions in weft, and the normalisations written from them.
#include <weft/core.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using weft::keepdims;
using weft::view;

template <std::size_t Rank, int Axis = 0>
entry reduce(const job& j) {
  const auto a = view(j.in(0), j.shape<Rank>());
  const auto b = view(j.in(1), j.shape<Rank>());
  if constexpr (Rank == 1 || Axis == Rank) {
    return repeat("weft", [a, b, y = view(j.out())] { y = sum(square(a - b)); });
  } else {
    if (j.axis != Axis) return reduce<Rank, Axis + 1>(j);
    const auto y = view(j.out(), weft::sum<Axis>(a).shape());
    return repeat("weft", [a, b, y] { y = weft::sum<Axis>(square(a - b)); });
  }
}

entry normalise(const job& j) {
  const auto x = view(j.in(0), j.shape<2>());
  const auto y = view(j.out(), j.shape<2>());
  if (j.kind == op::softmax) {
    return repeat("weft", [x, y] {
      const auto e = exp(x - weft::max<-1>(x, keepdims));
      y = e / weft::sum<-1>(e, keepdims);
    });
  }
  const auto w = view(j.in(1), j.sizes[1]);
  if (j.kind == op::rms_norm) {
    return repeat("weft",
                  [x, w, y] { y = x * rsqrt(weft::mean<-1>(x * x, keepdims) + norm_epsilon) * w; });
  }
  return repeat("weft", [x, w, b = view(j.in(2), j.sizes[1]), y] {
    const auto centred = x - weft::mean<-1>(x, keepdims);
    y = centred * rsqrt(weft::mean<-1>(square(centred), keepdims) + norm_epsilon) * w + b;
  });
}

}  // namespace

entry weft_reduction(const job& j) {
  if (j.kind != op::reduce) return normalise(j);
  return j.sizes.size() == 1 ? reduce<1>(j) : j.sizes.size() == 2 ? reduce<2>(j) : reduce<3>(j);
}

}  // namespace bench
