// A tiny model's folder, as the libraries of Hugging Face would write it.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "archives/common.hpp"

namespace archives {

struct model_folder : scratch {
  model_folder() : scratch("model.safetensors") {}

  /// Writes JSON, with a change whose nulls remove keys.
  void put(const char* name, const char* text, const char* change = nullptr) const {
    auto settings = nlohmann::json::parse(text);
    if (change != nullptr) settings.merge_patch(nlohmann::json::parse(change));
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << settings;
  }

  /// Writes zeros, from names and shapes with a change. They are F16, or `type` in the tensor
  /// `odd`.
  void put_weights(const char* text, const char* change = "{}", const std::string& odd = "",
                   const char* type = "") const {
    auto shapes = nlohmann::json::parse(text);
    shapes.merge_patch(nlohmann::json::parse(change));
    nlohmann::json header;
    std::size_t end = 0;
    for (const auto& entry : shapes.items()) {
      std::size_t bytes = entry.key() == odd ? 1 : 2;
      for (const auto& size : entry.value()) bytes *= size.get<std::size_t>();
      header[entry.key()] = {{"dtype", entry.key() == odd ? type : "F16"},
                             {"shape", entry.value()},
                             {"data_offsets", {end, end + bytes}}};
      end += bytes;
    }
    write(little_endian(header.dump().size(), 8) + header.dump() + std::string(end, '\0'));
  }
};

/// A change of a file, and what the refusal must mention.
using refusals = std::vector<std::pair<const char*, const char*>>;

}  // namespace archives
