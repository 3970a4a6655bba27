// Each kind of kernel in weft, with one size that can be scaled.
#include <weft/weft.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using namespace weft;

template <class... Sizes>
auto random(Sizes... sizes) {
  return uniform<float>(1, sizes...);
}

}  // namespace

entries weft_scaled(index s) {
  // Work that only streams is beyond the caches at both sizes, or it would measure those.
  const auto tall = random(16384 * s, 768);
  const auto wide = reshape(tall, 64, -1);
  const auto rows = permutation(1, tall.extent(0));
  const auto out = view(zeros<float>(tall.size()));
  const auto evaluating = [&](const char* name, const auto& e) {
    return repeat(name, [e, out, y = view(out.data(), e.shape())] { y = e; });
  };
  const auto square = random(256, 256);
  const auto line = random(200'000 * s);

  const auto image = random(1, 32, 56 * s, 56);
  const auto heads = random(1, 4, 256, 64);
  const auto longer = random(1, 4, 256 * s, 64);
  const auto convolved = [](const auto& x) {
    return conv2d(x, pack(random(64, x.extent(1), 3, 3)), {.padding = 1});
  };
  return {
      evaluating("chain", exp(tall) * tall),
      evaluating("transposed, more rows", transpose(tall) * 2),
      evaluating("transposed, longer rows", transpose(wide) * 2),
      evaluating("reshaped transpose", flatten(transpose(tall))),
      evaluating("sum down, more rows", sum<0>(tall)),
      evaluating("sum down, longer rows", sum<0>(wide)),
      evaluating("argmax", argmax(tall)),
      evaluating("softmax, more rows", softmax(tall)),
      evaluating("softmax, longer rows", softmax(wide)),
      evaluating("product, M", matmul(random(256 * s, 256), square)),
      evaluating("product, K", matmul(random(256, 256 * s), random(256 * s, 256))),
      evaluating("product, N", matmul(square, random(256, 256 * s))),
      evaluating("product, batch", matmul(random(64 * s, 16, 16), random(64 * s, 16, 16))),
      evaluating("8-bit product, K", linear(random(16, 512 * s), quantize(random(512, 512 * s)))),
      evaluating("convolution, height", convolved(image)),
      evaluating("convolution, channels", convolved(random(1, 64 * s, 28, 28))),
      evaluating("max pooling", max_pool2d(image, {.kernel = 3, .stride = 2})),
      evaluating("attention, queries", attention(longer, heads, heads)),
      evaluating("attention, keys", attention(heads, longer, longer)),
      evaluating("cumsum", cumsum<0>(tall)),
      evaluating("sort", sort(line)),
      evaluating("take", take(tall, rows)),
      evaluating("concat",
                 concat<1>(slice(tall, all, range(0, 99)), slice(tall, all, range(99, none)))),
      repeat("top_k", [tall] { top_k(tall, 5); }),
      repeat("index_add", [=] { index_add(view(out.data(), tall.shape()), rows, tall); }),
  };
}

index weft_extra_bytes(const entry& e) {
  default_memory_pool().trim();
  e.run(1);
  return static_cast<index>(default_memory_pool().stats().bytes_cached);
}

}  // namespace bench
