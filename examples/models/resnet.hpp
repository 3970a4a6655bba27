// A residual network of basic blocks (He et al., 2015), with timm's names for its weights.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <weft/io/safetensors.hpp>
#include <weft/weft.hpp>

#include "settings/resnet.hpp"

namespace models {

using namespace weft;

/// `[batch, channels, height, width]`.
using images = tensor_view<const float, 4>;

/// A convolution and its batch norm. Whatever follows joins them in one kernel.
struct convolution {
  packed<float, 4> filters;
  tensor<float, 1> mean, variance, weight, bias;
  index_t stride = 1;

  auto operator()(const images& x) const {
    const auto sums = conv2d(x, filters, {.stride = stride, .padding = filters.extent(2) / 2});
    return batch_norm(sums, mean, variance, weight, bias, 1e-5);
  }
};

class resnet {
 public:
  explicit resnet(const std::filesystem::path& folder) {
    const resnet_settings settings(folder);
    const safetensors_file file = settings.open_weights(folder);
    stem_ = load(file, "conv1", "bn1", 2);
    for (std::size_t stage = 1; stage <= 4; ++stage) {
      for (int i = 0; i < settings.blocks[stage - 1]; ++i) {
        const std::string at = "layer" + std::to_string(stage) + "." + std::to_string(i) + ".";
        const bool halves = stage > 1 && i == 0;
        blocks_.push_back({load(file, at + "conv1", at + "bn1", halves ? 2 : 1),
                           load(file, at + "conv2", at + "bn2", 1), std::nullopt});
        if (halves)
          blocks_.back().shortcut = load(file, at + "downsample.0", at + "downsample.1", 2);
      }
    }
    classifier_ = pack(file.view<float, 2>("fc.weight"));
    classifier_bias_ = file.get<float, 1>("fc.bias");
  }

  /// `[batch, classes]`.
  tensor<float, 2> logits(const images& input) const {
    images x =
        stored(max_pool2d(stored(relu(stem_(input))), {.kernel = 3, .stride = 2, .padding = 1}));
    for (const block& b : blocks_) {
      const images identity = b.shortcut ? stored((*b.shortcut)(x)) : x;
      x.rebind(stored(relu(b.second(stored(relu(b.first(x)))) + identity)));
    }
    return linear(mean<2, 3>(x), classifier_, classifier_bias_);
  }

 private:
  struct block {
    convolution first, second;
    std::optional<convolution> shortcut;
  };

  /// Evaluates with the channels last in memory, where convolutions read them fastest.
  template <expression E>
  static images stored(const E& x) {
    return permute<0, 3, 1, 2>(eval(permute<0, 2, 3, 1>(x)));
  }

  static convolution load(const safetensors_file& file, const std::string& conv,
                          const std::string& norm, index_t stride) {
    const auto filters = file.view<float, 4>(conv + ".weight");
    return {pack(filters, {.winograd = filters.extent(2) == 3 && stride == 1}),
            file.get<float, 1>(norm + ".running_mean"),
            file.get<float, 1>(norm + ".running_var"),
            file.get<float, 1>(norm + ".weight"),
            file.get<float, 1>(norm + ".bias"),
            stride};
  }

  convolution stem_;
  std::vector<block> blocks_;
  packed<float, 2> classifier_;
  tensor<float, 1> classifier_bias_;
};

}  // namespace models
