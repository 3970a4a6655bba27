// What timm's `config.json` says of a residual network and its pictures. Whatever `resnet` and
// `classify` would get wrong is refused by name.
#pragma once

#include <array>
#include <filesystem>

#include "../../support/checkpoint.hpp"

class config_file;

namespace models {

struct resnet_settings {
  std::array<int, 4> blocks{2, 2, 2, 2};  ///< In each stage.
  int classes;

  explicit resnet_settings(const std::filesystem::path& folder);

  tensor_shapes weights() const;

  weft::safetensors_file open_weights(const std::filesystem::path& folder) const;
};

/// A picture's shorter side is scaled to `enlarged`, and a square of `side` is cut from its middle.
struct picture_settings {
  int side, enlarged;
  std::array<float, 3> centre, spread;  ///< Of each colour, from 0 to 1.

  explicit picture_settings(const config_file& config);
};

}  // namespace models
