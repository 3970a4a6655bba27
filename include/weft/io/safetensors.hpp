// `.safetensors` files, whole or sharded. Needs nlohmann-json.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/mapped_range.hpp>
#include <weft/io/named_tensor.hpp>
#include <weft/io/safetensors_header.hpp>
#include <weft/io/safetensors_index.hpp>

namespace weft {

/// The tensors of a mapped file. Opening checks the headers, and reads no elements.
/// Threads may share one.
class safetensors_file {
 public:
  /// A path that ends in `.json` is the index of a sharded model.
  explicit safetensors_file(const std::filesystem::path& path) : file_{"safetensors_file", path} {
    if (path.extension() == ".json") {
      open_index();
    } else {
      entries_ = open_shard(file_);
    }
  }

  /// In alphabetical order.
  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& named : entries_) result.push_back(named.first);
    return result;
  }

  bool contains(std::string_view name) const { return entries_.contains(name); }
  std::vector<index_t> shape(std::string_view name) const { return find(name).stored.array.shape; }

  /// Such as "float", "bf16" or "int64". For a type that weft lacks, the file's word: "F8_E4M3".
  std::string element_type(std::string_view name) const {
    const detail::safetensors_entry& stored = find(name).stored;
    return stored.array.has_weft_type() ? std::string(detail::name_of(stored.array.type))
                                        : stored.code;
  }

  /// Whether the elements are stored as `T`, as `view` requires.
  template <element T>
  bool holds(std::string_view name) const {
    return find(name).stored.array.holds(detail::dtype_of<T>);
  }

  /// Of a sharded model: the index's and the shards' together.
  const std::map<std::string, std::string>& metadata() const { return metadata_; }

  /// A copy, converted as `load_npy` converts. It leaves none of the file's pages resident.
  template <element T, std::size_t Rank>
  tensor<T, Rank> get(std::string_view name) const {
    const entry& found = find(name);
    detail::mapped_input in(found.name, *found.bytes);
    return detail::read_array<T, Rank>(in, found.stored.array);
  }

  /// The elements where they lie in the file, which stays mapped as long as the view needs it.
  /// Their pages stop being resident when the last view of them goes. Misaligned ones are copied.
  template <element T, std::size_t Rank>
  tensor_view<const T, Rank> view(std::string_view name) const {
    const entry& found = find(name);
    const detail::stored_array& array = found.stored.array;
    const detail::shape_t<Rank> sizes = array.checked_shape<Rank>(found.name);
    if (array.type != detail::dtype_of<T>) {
      found.name.refuse({"it holds ", array.describe(), ", which cannot be viewed as ",
                         detail::name_of(detail::dtype_of<T>), "; get converts"});
    }
    if (can_be_viewed<T>(*found.bytes)) {
      return {reinterpret_cast<const T*>(found.bytes->data()), sizes, detail::row_major(sizes),
              lease_of(found.bytes)};
    }
    // Not from the pool, which would keep the copy's memory once the view has gone.
    detail::mapped_input in(found.name, *found.bytes);
    return detail::read_array<T, Rank>(in, array, detail::system_memory());
  }

 private:
  struct entry {
    detail::file_name name;
    detail::safetensors_entry stored;
    std::shared_ptr<detail::mapped_range> bytes;
  };
  using entry_map = std::map<std::string, entry, std::less<>>;

  template <class T>
  static bool can_be_viewed(const detail::mapped_range& bytes) {
    if constexpr (std::is_same_v<T, bool>) {
      return std::all_of(bytes.data(), bytes.data() + bytes.size(),
                         [](std::byte value) { return value <= std::byte{1}; });
    } else {
      return reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(T) == 0;
    }
  }

  entry_map open_shard(const detail::file_name& shard) {
    detail::input_file in(shard);
    const index_t size = in.left();
    detail::safetensors_header header = detail::read_safetensors_header(in);
    const auto mapping = std::make_shared<const detail::mapped_file>(in, size);
    metadata_.merge(header.metadata);
    entry_map entries;
    for (auto& [name, stored] : header.entries) {
      auto bytes = std::make_shared<detail::mapped_range>(
          mapping, header.data_offset + stored.offsets[0], stored.offsets[1] - stored.offsets[0]);
      entries[name] = {shard.for_tensor(name), std::move(stored), std::move(bytes)};
    }
    return entries;
  }

  void open_index() {
    detail::input_file in(file_);
    detail::safetensors_index index = detail::read_safetensors_index(in);
    metadata_ = std::move(index.metadata);
    const std::string origin = detail::join({", a shard of '", detail::utf8_of(file_.path), "'"});
    for (const auto& [path, listed] : index.tensors_by_shard) {
      const detail::file_name shard{file_.operation, path, origin};
      entry_map held = open_shard(shard);
      for (const std::string& name : listed) {
        if (!held.contains(name))
          shard.refuse(
              {"it lacks the tensor ", detail::excerpt(name), " that the index puts in it"});
        entries_.insert(held.extract(name));
      }
    }
  }

  const entry& find(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) detail::refuse_missing(file_, name, names());
    return found->second;
  }

  detail::file_name file_;
  entry_map entries_;
  std::map<std::string, std::string> metadata_;
};

/// Replaces the file atomically: `save_safetensors(path, {{"w", w}, {"b", b}})`.
inline void save_safetensors(const std::filesystem::path& path,
                             const std::vector<named_tensor>& tensors,
                             const std::map<std::string, std::string>& metadata = {}) {
  const detail::file_name file{"save_safetensors", path};
  detail::check_names_differ(file, tensors);
  // The format allows no gaps, so the widest elements go first to keep every tensor aligned.
  std::vector<const named_tensor*> order;
  std::vector<std::pair<std::string, detail::stored_array>> arrays;
  for (const int width : {8, 4, 2, 1}) {
    for (const named_tensor& x : tensors) {
      if (detail::bytes_of(array_of(x).type) != width) continue;
      order.push_back(&x);
      arrays.emplace_back(x.name(), array_of(x));
    }
  }
  const std::string header = detail::write_safetensors_header(file, arrays, metadata);
  detail::replacement_file out(file);
  out.write(header.data(), static_cast<index_t>(header.size()));
  for (const named_tensor* x : order)
    out.write(dense_elements_of(*x).data, array_of(*x).checked_bytes(file));
  out.commit();
}

}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
