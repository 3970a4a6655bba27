// Names what a picture shows, with ResNet-18.
//
//   ./run example classify photo.jpg
#include <algorithm>
#include <cstdio>
#include <iostream>
#include <optional>

#include "models/resnet.hpp"
#include "support/config.hpp"
#include "support/image.hpp"
#include "support/options.hpp"

using namespace weft;

namespace {

/// The picture as the model was shown pictures in training: `[1, 3, side, side]`.
tensor<float, 4> prepared(const std::string& path, const models::picture_settings& as) {
  const auto pixels = resize_and_crop(read_image(path), as.enlarged, as.side);
  return unsqueeze<0>(permute<2, 0, 1>((pixels / 255.0 - view(as.centre)) / view(as.spread)));
}

}  // namespace

int main(int argc, char** argv) try {
  const auto [picture, folder, labels] = classify_options(argc, argv);

  const config_file config(std::filesystem::path(folder) / "config.json");
  const config_file names = labels.empty() ? config : config_file(labels);
  const auto input = prepared(picture, models::picture_settings(config));
  const auto logits = slice(models::resnet(folder).logits(input), 0);
  const auto [chances, classes] = top_k<0>(softmax(logits), std::min<index_t>(5, logits.size()));
  for (index_t i = 0; i < classes.size(); ++i) {
    const std::string number = std::to_string(classes(i));
    const auto own_name = config.get("label_names/" + number, "class " + number);
    std::printf("%5.1f%%  %s\n", 100 * chances(i),
                names.get("id2label/" + number, own_name).c_str());
  }
} catch (const std::exception& error) {
  std::cerr << "classify: " << error.what() << '\n';
  return 1;
}
