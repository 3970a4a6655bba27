// Writes GGUF files byte by byte from the specification, so that any field can be wrong.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace files {

struct gguf_builder {
  static constexpr std::uint32_t u16 = 2, u32 = 4, i32 = 5, f32 = 6, boolean = 7, string = 8,
                                 array = 9, i64 = 11;

  std::uint32_t version = 3;
  std::size_t alignment = 32;
  std::uint64_t keys = 0, tensors = 0;
  std::string metadata{}, infos{}, data{};

  template <class... T>
  static std::string bytes(T... values) {
    return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
  }
  static std::string text(const std::string& s) { return bytes(std::uint64_t{s.size()}) + s; }
  static std::string list(std::uint32_t type, std::uint64_t count, const std::string& items) {
    return bytes(type, count) + items;
  }

  gguf_builder& key(const std::string& name, std::uint32_t type, const std::string& value) {
    metadata += text(name) + bytes(type) + value;
    ++keys;
    return *this;
  }

  /// The sizes are the file's, with the contiguous one first.
  gguf_builder& info(const std::string& name, const std::vector<std::int64_t>& sizes,
                     std::uint32_t type, std::uint64_t offset) {
    infos += text(name) + bytes(static_cast<std::uint32_t>(sizes.size()));
    for (const std::int64_t size : sizes) infos += bytes(size);
    infos += bytes(type, offset);
    ++tensors;
    return *this;
  }

  gguf_builder& tensor(const std::string& name, const std::vector<std::int64_t>& sizes,
                       std::uint32_t type, const std::string& elements) {
    data = padded(data);
    info(name, sizes, type, data.size());
    data += elements;
    return *this;
  }

  std::string padded(std::string s) const {
    return s.append((alignment - s.size() % alignment) % alignment, '\0');
  }
  std::string file() const {
    return padded("GGUF" + bytes(version, tensors, keys) + metadata + infos) + data;
  }
};

}  // namespace files
