#pragma once

#include <algorithm>
#include <utility>

#include <weft/io/gguf_header.hpp>
#include <weft/io/guess_format.hpp>
#include <weft/io/stored_array.hpp>

namespace weft::detail {

/// Reads the header of one file.
class gguf_parser {
 public:
  static gguf_header read(const file_name& file) {
    input_file in(file);
    const index_t size = in.left();
    const std::string head = read_text(in, lesser(size, telling_bytes));
    if (!head.starts_with("GGUF")) file.refuse({"not a GGUF file: it is ", guess_format(head)});
    gguf_header header{file, std::make_shared<const mapped_file>(in, size), {}, {}, {}};
    gguf_parser(header, size).read_all();
    return header;
  }

 private:
  /// Of tensors, and of keys.
  static constexpr std::uint64_t most_entries = 1 << 20;

  struct extent {
    std::string_view name;
    std::uint64_t offset;
    index_t bytes;
  };

  gguf_parser(gguf_header& header, index_t size)
      : header_(header),
        file_(header.file),
        size_(size),
        in_(file_, header.mapping->data() + 4, size - 4) {}

  void read_all() {
    const auto version = in_.number<std::uint32_t>();
    if (version == 2U << 24 || version == 3U << 24)
      file_.refuse({"it is big-endian, which weft does not read"});
    if (version != 2 && version != 3)
      file_.refuse({"it has version ", version, ", and weft reads 2 and 3"});
    const std::uint64_t tensors = read_count("tensors");
    for (std::uint64_t left = read_count("metadata keys"); left > 0; --left) read_key();
    std::vector<extent> extents;
    for (std::uint64_t left = tensors; left > 0; --left) extents.push_back(read_tensor());
    place(std::move(extents));
  }

  std::uint64_t read_count(const char* what) {
    const auto count = in_.number<std::uint64_t>();
    if (count > most_entries)
      file_.refuse({"it claims ", count, " ", what, ", and the limit is ", most_entries});
    return count;
  }

  void read_key() {
    const std::string_view key = in_.text();
    const std::byte* const start = in_.position();
    in_.skip(in_.kind());
    if (!header_.metadata.emplace(key, gguf_header::value{start, in_.position() - start}).second)
      file_.refuse({"it has the metadata ", excerpt(key), " twice"});
  }

  extent read_tensor() {
    const std::string_view name = in_.text();
    const file_name tensor = file_.for_tensor(name);
    const auto rank = in_.number<std::uint32_t>();
    if (rank > max_rank) tensor.refuse({"it claims ", rank, " axes, and the limit is ", max_rank});
    // The file names the contiguous axis first.
    std::vector<index_t> shape(rank);
    for (auto size = shape.rbegin(); size != shape.rend(); ++size) *size = in_.number<index_t>();
    if (std::any_of(shape.begin(), shape.end(), [](index_t size) { return size < 0; }) ||
        is_too_large(shape.data(), static_cast<int>(rank)))
      tensor.refuse({"its shape is impossibly large"});
    const gguf_type& type = read_type(tensor);
    if ((rank == 0 ? 1 : shape.back()) % type.inputs != 0) {
      tensor.refuse({"its shape ",
                     {shape.data(), static_cast<int>(rank)},
                     " does not end in whole blocks of ",
                     type.name,
                     ", which have ",
                     type.inputs,
                     " elements"});
    }
    const index_t bytes = count_of(shape.data(), static_cast<int>(rank)) / type.inputs * type.bytes;
    if (!header_.tensors.emplace(name, gguf_header::entry{&type, std::move(shape), {}}).second)
      file_.refuse({"it has the tensor ", excerpt(name), " twice"});
    header_.names.emplace_back(name);
    return {name, in_.number<std::uint64_t>(), bytes};
  }

  const gguf_type& read_type(const file_name& tensor) {
    const auto code = in_.number<std::uint32_t>();
    for (const gguf_type& type : gguf_types) {
      if (type.code != code) continue;
      const auto version = header_.get<index_t>("general.quantization_version", 2);
      if (type.has_blocks() && version != 2)
        tensor.refuse({"its blocks have version ", version, ", and weft reads 2"});
      return type;
    }
    tensor.refuse({"it has the unknown type ", code});
  }

  void place(std::vector<extent> extents) {
    const auto alignment = header_.get<std::uint32_t>("general.alignment", 32);
    if (alignment == 0 || alignment % 8 != 0)
      file_.refuse({"its alignment of ", alignment, " is not a positive multiple of 8"});
    const index_t start = lesser(round_up(size_ - in_.left(), alignment), size_);
    const auto room = static_cast<std::uint64_t>(size_ - start);
    std::stable_sort(extents.begin(), extents.end(),
                     [](const extent& a, const extent& b) { return a.offset < b.offset; });
    const extent* before = nullptr;
    for (const extent& x : extents) {
      const auto refuse = [&](std::initializer_list<phrase> cause) {
        file_.for_tensor(x.name).refuse(cause);
      };
      if (x.offset % alignment != 0)
        refuse({"its offset ", x.offset, " is not a multiple of ", alignment});
      if (x.offset > room || static_cast<std::uint64_t>(x.bytes) > room - x.offset)
        refuse({"the file is cut off: its ", x.bytes, " bytes start at ", x.offset,
                ", and the data has ", room});
      if (x.bytes > 0 && before != nullptr &&
          x.offset - before->offset < static_cast<std::uint64_t>(before->bytes))
        refuse({"it overlaps ", excerpt(before->name)});
      if (x.bytes > 0) before = &x;
      header_.tensors.find(x.name)->second.bytes = std::make_shared<mapped_range>(
          header_.mapping, start + static_cast<index_t>(x.offset), x.bytes);
    }
  }

  gguf_header& header_;
  const file_name& file_;
  index_t size_;
  gguf_cursor in_;
};

/// How the name of part `number` of `count` ends, counting from 1.
inline std::string gguf_part_ending(index_t number, index_t count) {
  const auto padded = [](index_t n) { return std::to_string(100000 + n).substr(1); };
  return join({"-", padded(number), "-of-", padded(count), ".gguf"});
}

WEFT_ENGINE_INLINE gguf_header read_gguf_header(const file_name& file) {
  gguf_header header = gguf_parser::read(file);
  const auto count = header.get<std::uint16_t>("split.count", 1);
  if (count <= 1) return header;
  const std::string ending = gguf_part_ending(1, count);
  const std::u8string first = file.path.u8string();
  if (header.get<index_t>("split.no") != 0 || !utf8_of(file.path).ends_with(ending))
    file.refuse(
        {"it is one of ", count, " parts; open the first, whose name must end in '", ending, "'"});
  for (index_t number = 2; number <= count; ++number) {
    const file_name name{file.operation,
                         std::filesystem::path(first.substr(0, first.size() - ending.size())) +=
                         gguf_part_ending(number, count),
                         join({", a part of '", utf8_of(file.path), "'"})};
    gguf_header part = gguf_parser::read(name);
    if (part.get<index_t>("split.no") != number - 1) name.refuse({"it is not part ", number});
    header.tensors.merge(part.tensors);
    if (!part.tensors.empty())
      name.refuse({"it repeats the tensor ", excerpt(part.tensors.begin()->first)});
    header.names.insert(header.names.end(), part.names.begin(), part.names.end());
  }
  const auto listed = header.get<std::size_t>("split.tensors.count", header.names.size());
  if (listed != header.names.size())
    file.refuse({"its parts hold ", header.names.size(), " tensors, and not ", listed});
  return header;
}

}  // namespace weft::detail
