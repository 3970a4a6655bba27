// Loads, stores and transposes, right up against memory that must not be touched.
#include <algorithm>

#include <weft/simd/transpose.hpp>
#include <weft/simd/vec.hpp>

#include "simd/samples.hpp"
#include "support/catch.hpp"
#include "support/fenced_resource.hpp"

namespace {

namespace simd = weft::simd;
using weft::bf16;
using weft::f16;
using weft::index_t;

constexpr int two_widths = 2 * simd::width<float>;

/// Bytes between two pages that fault, where the system offers such pages.
class fenced_block {
 public:
  static constexpr std::size_t size = testing::fence;

  fenced_block() : base_(static_cast<char*>(testing::fenced_memory()->allocate(size, 64))) {}
  ~fenced_block() { testing::fenced_memory()->deallocate(base_, size, 64); }
  fenced_block(const fenced_block&) = delete;
  fenced_block& operator=(const fenced_block&) = delete;

  template <class E>
  E* first() const {
    return reinterpret_cast<E*>(base_);
  }
  template <class E>
  E* last(index_t count) const {
    return reinterpret_cast<E*>(base_ + size) - count;
  }

 private:
  char* base_;
};

template <class E>
E element(int i) {
  if constexpr (std::is_same_v<E, bool>) return i % 3 != 0;
  return static_cast<E>(i * 37 - 300);
}

template <class E>
bool transposes(const fenced_block& in, const fenced_block& out, index_t rows, index_t cols,
                index_t gap, int direction) {
  const index_t src_size = rows * (cols + gap) - gap;
  const index_t dst_size = cols * (rows + gap) - gap;
  E* const src = direction > 0 ? in.last<E>(src_size) : in.first<E>();
  E* const dst = direction > 0 ? out.last<E>(dst_size) : out.first<E>();
  for (index_t i = 0; i < src_size; ++i)
    src[i] = static_cast<E>(static_cast<std::uint64_t>(i + 1) * 0x9E3779B97F4A7C15U >>
                            (64 - 8 * sizeof(E)));
  std::fill_n(dst, dst_size, E{});

  const index_t src_stride = direction * (cols + gap);
  const index_t dst_stride = direction * (rows + gap);
  const index_t src_start = direction > 0 ? 0 : src_size - cols;
  const index_t dst_start = direction > 0 ? 0 : dst_size - rows;
  std::vector<E> expected(static_cast<std::size_t>(dst_size));
  for (index_t r = 0; r < rows; ++r) {
    for (index_t c = 0; c < cols; ++c)
      expected[static_cast<std::size_t>(dst_start + c * dst_stride + r)] =
          src[src_start + r * src_stride + c];
  }
  simd::transpose_block<sizeof(E)>(src + src_start, src_stride, dst + dst_start, dst_stride, rows,
                                   cols);
  return std::equal(expected.begin(), expected.end(), dst);
}

}  // namespace

TEMPLATE_TEST_CASE("loads and stores touch only their elements", "[simd]", bool, char, std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                   long long, std::uint64_t, f16, bf16, float, double) {
  using E = TestType;
  using T = weft::detail::lane_t<E>;
  const fenced_block in;
  const fenced_block out;
  for (int count = 0; count <= two_widths; ++count) {
    E* const src = in.last<E>(count);
    E* const dst = out.last<E>(count);
    for (int i = 0; i < count; ++i) src[i] = element<E>(i + count);
    const auto v = simd::load_partial<two_widths>(src, count);
    simd::store_partial(dst, v, count);
    bool right = std::memcmp(src, dst, static_cast<std::size_t>(count) * sizeof(E)) == 0;
    for (int i = 0; i < two_widths; ++i)
      right = right && simd::lane(v, i) == (i < count ? static_cast<T>(src[i]) : T{0});
    for (int i = 0; i < two_widths && count > 0; ++i) {
      right = right && simd::lane(simd::load_padded<two_widths>(src, count), i) ==
                           static_cast<T>(src[i < count ? i : 0]);
    }
    if (!right) FAIL("count " << count);
  }
  const E* const src = in.last<E>(two_widths);
  simd::store(out.first<E>() + 1, simd::load<two_widths>(src));
  CHECK(std::equal(src, src + two_widths, out.first<E>() + 1));
  simd::prefetch(src);
  simd::stream(out.first<E>(), simd::load<two_widths>(src));
  simd::stream_fence();
  CHECK(std::equal(src, src + two_widths, out.first<E>()));
}

TEMPLATE_TEST_CASE("narrowing stores convert as static_cast does", "[simd]", bool, std::int8_t,
                   std::uint16_t) {
  const std::vector<std::int32_t> wide = samples::values<std::int32_t>();
  TestType narrow[64];
  for (std::size_t i = 0; i < 64; i += two_widths)
    simd::store(narrow + i, simd::load<two_widths>(&wide[i]));
  for (std::size_t i = 0; i < 64; ++i) REQUIRE(narrow[i] == static_cast<TestType>(wide[i]));
}

TEMPLATE_TEST_CASE("16-bit floats convert exactly, and round ties to even", "[simd]", f16, bf16) {
  using H = TestType;
  namespace math = weft::detail::math;
  constexpr int width = simd::width<float>;
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const H half = H::from_bits(static_cast<std::uint16_t>(bits));
    const float exact = half;
    H halves[width];
    std::fill_n(halves, width, half);
    bool right = samples::same(simd::lane(simd::load(halves), 1), exact) &&
                 samples::same(simd::lane(math::decode<H>(simd::splat(bits)), 1), exact);

    // Halfway to the next value, and the floats on each side of that.
    const float step = exact - H::from_bits(static_cast<std::uint16_t>(bits ^ 1));
    const auto tie = std::bit_cast<std::uint32_t>(exact + step / 2);
    for (const std::uint32_t pattern :
         {tie - 1, tie, tie + 1, bits << 16, bits << 16 | 1, bits << 16 | 0xF000}) {
      const auto x = simd::splat(std::bit_cast<float>(pattern));
      const float expected = H(std::bit_cast<float>(pattern));
      simd::store(halves, x);
      const auto in_software = static_cast<std::uint16_t>(simd::lane(math::encode<H>(x), 1));
      right = right && samples::same<float>(halves[1], expected) &&
              samples::same<float>(H::from_bits(in_software), expected) &&
              samples::same(simd::lane(simd::round_to<H>(x), 1), expected);
    }
    if (!right) FAIL("bits " << bits);
  }
  CHECK(simd::lane(simd::round_to<bf16>(simd::splat(0.26914088F)), 0) == 0.26953125F);
}

TEMPLATE_TEST_CASE("transpose_block", "[simd]", std::uint8_t, std::uint16_t, std::uint32_t,
                   std::uint64_t) {
  const fenced_block in;
  const fenced_block out;
  const index_t sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 64, 65, 77};
  for (const index_t rows : sizes) {
    for (const index_t cols : sizes) {
      for (const index_t gap : {0, 3}) {
        for (const int direction : {1, -1}) {
          if (transposes<TestType>(in, out, rows, cols, gap, direction)) continue;
          FAIL(rows << " x " << cols << ", gap " << gap << ", direction " << direction);
        }
      }
    }
  }
  for (const index_t other : {0, 2, 100}) {
    simd::transpose_block<sizeof(TestType)>(in.last<char>(0), other, out.last<char>(0), 0, 0,
                                            other);
    simd::transpose_block<sizeof(TestType)>(in.last<char>(0), 0, out.last<char>(0), other, other,
                                            0);
  }
}
