// The values in the header of a GGUF file, read where they lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/io/file.hpp>

namespace weft::detail {

/// In the order of the file's codes.
enum class gguf_kind : std::uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  text,
  array,
  u64,
  i64,
  f64
};

/// Reads on through a mapped file. Nothing is taken on trust: each length must fit in what is left.
class gguf_cursor {
 public:
  gguf_cursor(const file_name& file, const std::byte* from, index_t bytes)
      : file_(file), next_(from), left_(static_cast<std::uint64_t>(bytes)) {}

  const std::byte* position() const { return next_; }
  index_t left() const { return static_cast<index_t>(left_); }

  template <class T>
  T number() {
    T value;
    std::memcpy(&value, take(1, sizeof value), sizeof value);
    return value;
  }

  std::string_view text() {
    const auto length = number<std::uint64_t>();
    return {reinterpret_cast<const char*>(take(length, 1)), static_cast<std::size_t>(length)};
  }

  gguf_kind kind() {
    const auto code = number<gguf_kind>();
    if (code > gguf_kind::f64)
      file_.refuse({"a metadata value has the unknown type ", static_cast<std::uint32_t>(code)});
    return code;
  }

  void skip(gguf_kind of, std::uint64_t count = 1, int depth = 0) {
    constexpr int most_depth = 8;
    constexpr std::uint8_t bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (depth > most_depth)
      file_.refuse({"its metadata is nested more than ", most_depth, " deep"});
    if (of == gguf_kind::text) {
      for (; count > 0; --count) text();
    } else if (of == gguf_kind::array) {
      for (; count > 0; --count) {
        const gguf_kind inner = kind();
        skip(inner, number<std::uint64_t>(), depth + 1);
      }
    } else {
      take(count, bytes[static_cast<int>(of)]);
    }
  }

  /// For a value that `skip` has checked.
  template <class T>
  T value(gguf_kind of) {
    if constexpr (std::is_same_v<T, std::string>) {
      if (of != gguf_kind::text) refuse_as(of, "text");
      return std::string(text());
    } else if constexpr (std::is_same_v<T, bool>) {
      if (of != gguf_kind::boolean) refuse_as(of, "a bool");
      const auto byte = number<std::uint8_t>();
      if (byte > 1) file_.refuse({"it is a bool of ", byte});
      return byte == 1;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return any_number<T>(of);
    } else if constexpr (requires {
                           requires std::is_same_v<T, std::vector<typename T::value_type>>;
                         }) {
      if (of != gguf_kind::array) refuse_as(of, "an array");
      const gguf_kind inner = kind();
      T items;
      for (auto count = number<std::uint64_t>(); count > 0; --count)
        items.push_back(value<typename T::value_type>(inner));
      return items;
    } else {
      static_assert(sizeof(T) == 0,
                    "weft::gguf_file: metadata is a bool, a number, a std::string, or a "
                    "std::vector of those");
    }
  }

 private:
  const std::byte* take(std::uint64_t count, std::uint64_t each) {
    if (count > left_ / each)
      file_.refuse({"it is cut off in its header, or a length there is damaged"});
    left_ -= count * each;
    next_ += count * each;
    return next_ - count * each;
  }

  [[noreturn]] void refuse_as(gguf_kind of, const char* wanted) const {
    file_.refuse({"it is ",
                  of == gguf_kind::text                          ? "text"
                  : of == gguf_kind::array                       ? "an array"
                  : of == gguf_kind::boolean                     ? "a bool"
                  : of == gguf_kind::f32 || of == gguf_kind::f64 ? "a floating number"
                                                                 : "an integer",
                  ", and not ", wanted});
  }

  template <class T>
  T any_number(gguf_kind of) {
    constexpr bool is_real = std::is_floating_point_v<T>;
    switch (of) {
      case gguf_kind::u8: return from_integer<T, std::uint8_t>();
      case gguf_kind::i8: return from_integer<T, std::int8_t>();
      case gguf_kind::u16: return from_integer<T, std::uint16_t>();
      case gguf_kind::i16: return from_integer<T, std::int16_t>();
      case gguf_kind::u32: return from_integer<T, std::uint32_t>();
      case gguf_kind::i32: return from_integer<T, std::int32_t>();
      case gguf_kind::u64: return from_integer<T, std::uint64_t>();
      case gguf_kind::i64: return from_integer<T, std::int64_t>();
      default: break;
    }
    if (is_real && of == gguf_kind::f32) return static_cast<T>(number<float>());
    if (is_real && of == gguf_kind::f64) return static_cast<T>(number<double>());
    refuse_as(of, is_real ? "a number" : "an integer");
  }

  template <class T, class Stored>
  T from_integer() {
    const auto stored = number<Stored>();
    const auto converted = static_cast<T>(stored);
    if constexpr (std::is_integral_v<T>) {
      if (std::cmp_not_equal(+converted, stored))
        file_.refuse({"it is ", stored, ", which the type that was asked for cannot hold"});
    }
    return converted;
  }

  const file_name& file_;
  const std::byte* next_;
  std::uint64_t left_;
};

}  // namespace weft::detail
