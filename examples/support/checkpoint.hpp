// Checks that a model's weights are those that its configuration describes.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/gguf.hpp>
#include <weft/io/safetensors.hpp>

using tensor_shapes = std::map<std::string, std::vector<weft::index_t>>;

/// Opens `model.safetensors`, which must hold floating tensors of just these names and shapes. Any
/// other, such as a bias or a scale, would be left out of the result, and so is refused unless its
/// name holds one of the `harmless` parts.
weft::safetensors_file open_checkpoint(const std::filesystem::path& folder,
                                       const tensor_shapes& wanted,
                                       std::initializer_list<std::string_view> harmless);

/// `file`, which lies at `path`, must hold tensors of just these names and shapes.
void check_gguf_tensors(const std::filesystem::path& path, const weft::gguf_file& file,
                        const tensor_shapes& wanted);
