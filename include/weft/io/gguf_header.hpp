// What the header of a GGUF file says, once it has been checked against the file.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/gguf_blocks.hpp>
#include <weft/io/gguf_values.hpp>
#include <weft/io/mapped_range.hpp>

namespace weft::detail {

struct gguf_header {
  struct entry {
    const gguf_type* type;
    /// Row-major.
    std::vector<index_t> shape;
    std::shared_ptr<const mapped_range> bytes;
  };

  /// A value's type code, and then the value.
  struct value {
    const std::byte* data;
    index_t bytes;
  };

  file_name file;
  /// The keys and values lie in it.
  std::shared_ptr<const mapped_file> mapping;
  std::map<std::string_view, value> metadata;
  std::map<std::string, entry, std::less<>> tensors;
  /// In the file's order.
  std::vector<std::string> names;

  template <class T>
  T get(std::string_view key) const {
    const auto found = metadata.find(key);
    if (found == metadata.end()) file.refuse({"it has no metadata ", excerpt(key)});
    const file_name about{file.operation, file.path, join({", metadata ", excerpt(key)})};
    gguf_cursor in(about, found->second.data, found->second.bytes);
    return in.value<T>(in.kind());
  }

  template <class T>
  T get(std::string_view key, const T& otherwise) const {
    return metadata.contains(key) ? get<T>(key) : otherwise;
  }
};

/// The first file of a split model also gives the tensors of the others.
WEFT_ENGINE gguf_header read_gguf_header(const file_name& file);

}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/io/gguf_header.inl.hpp>
#endif
