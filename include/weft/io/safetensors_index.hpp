// The `.index.json` of a sharded model, which tells the file that holds each tensor.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/guess_format.hpp>
#include <weft/io/json.hpp>

namespace weft::detail {

struct safetensors_index {
  std::map<std::filesystem::path, std::vector<std::string>> tensors_by_shard;
  std::map<std::string, std::string> metadata;
};

/// Judges by the name alone, and follows no link: in a download cache, shards are links to files
/// elsewhere. What Windows takes for a separator or a drive is refused on every system.
inline std::filesystem::path shard_path(const file_name& index, std::string_view shard) {
  const std::string steps = join({"/", shard, "/"});
  if (steps.starts_with("//") || steps.find("/../") != std::string::npos ||
      shard.find_first_of(std::string_view("\\:\0", 3)) != std::string_view::npos) {
    index.refuse({"the shard ", excerpt(shard), " is not a file within the index's folder"});
  }
  return index.path.parent_path() / std::u8string(shard.begin(), shard.end());
}

inline safetensors_index read_safetensors_index(input_file& in) {
  std::string text = read_text(in, lesser(in.left(), telling_bytes));
  const bool starts_blank = !text.empty() && text.find_first_not_of(" \t\r\n") == std::string::npos;
  if (!starts_blank && guess_format(text) != json_format)
    in.name.refuse({"not an index in JSON, which starts with '{': it is ", guess_format(text)});
  if (static_cast<index_t>(text.size()) + in.left() > max_json_bytes)
    in.name.refuse({"it is larger than an index may be; the limit is ", max_json_bytes, " bytes"});
  text += read_text(in, in.left());

  safetensors_index index;
  bool has_map = false;
  read_json(in.name, "it", text, [&](const json_path& path, const json_item& item) {
    if (path.size() == 1 && path[0] == "weight_map") has_map = item.kind == json_kind::object;
    if (path.size() != 2) return;
    if (path[0] == "weight_map" && has_map) {
      const file_name entry = in.name.for_tensor(path[1]);
      if (item.kind != json_kind::string) entry.refuse({"its shard is not the name of a file"});
      index.tensors_by_shard[shard_path(entry, item.text)].push_back(path[1]);
    } else if (path[0] == "metadata" && (item.kind == json_kind::string || !item.text.empty())) {
      index.metadata[path[1]] = item.text;
    }
  });
  if (!has_map) in.name.refuse({"not the index of a sharded model: it has no 'weight_map' object"});
  return index;
}

}  // namespace weft::detail
