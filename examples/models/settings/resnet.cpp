#include "resnet.hpp"

#include <string>

#include "../../support/config.hpp"

namespace models {

resnet_settings::resnet_settings(const std::filesystem::path& folder) {
  const config_file config(folder / "config.json");
  const auto architecture = config.get<std::string>("architecture");
  if (architecture == "resnet34") {
    blocks = {3, 4, 6, 3};
  } else if (architecture != "resnet18") {
    config.refuse_value("architecture", "\"resnet18\" or \"resnet34\"");
  }
  config.require<std::string>("global_pool", "avg");
  config.forbid({"model_args"});
  classes = config.get("num_classes", config.get("pretrained_cfg/num_classes", 1000));
}

tensor_shapes resnet_settings::weights() const {
  tensor_shapes wanted{{"fc.weight", {classes, 512}}, {"fc.bias", {classes}}};
  const auto add = [&](const std::string& conv, const std::string& norm, int outputs, int inputs,
                       int side) {
    wanted[conv + ".weight"] = {outputs, inputs, side, side};
    for (const char* part : {".running_mean", ".running_var", ".weight", ".bias"})
      wanted[norm + part] = {outputs};
  };
  add("conv1", "bn1", 64, 3, 7);
  int inputs = 64;
  for (std::size_t stage = 0; stage < blocks.size(); ++stage) {
    const int outputs = 64 << stage;
    for (int i = 0; i < blocks[stage]; ++i, inputs = outputs) {
      const std::string at = "layer" + std::to_string(stage + 1) + "." + std::to_string(i) + ".";
      add(at + "conv1", at + "bn1", outputs, inputs, 3);
      add(at + "conv2", at + "bn2", outputs, outputs, 3);
      if (inputs != outputs) add(at + "downsample.0", at + "downsample.1", outputs, inputs, 1);
    }
  }
  return wanted;
}

weft::safetensors_file resnet_settings::open_weights(const std::filesystem::path& folder) const {
  return open_checkpoint(folder, weights(), {"num_batches_tracked"});
}

picture_settings::picture_settings(const config_file& config) {
  config.require<std::string>("pretrained_cfg/interpolation", "bicubic");
  config.require<std::string>("pretrained_cfg/crop_mode", "center");
  side = config.count("pretrained_cfg/input_size/1");
  config.require("pretrained_cfg/input_size", std::array{3, side, side});
  const double kept = config.get("pretrained_cfg/crop_pct", 0.875);
  if (kept < 0.01 || kept > 1) config.refuse_value("pretrained_cfg/crop_pct", "0.01 to 1");
  enlarged = static_cast<int>(side / kept);
  centre = config.get<std::array<float, 3>>("pretrained_cfg/mean");
  spread = config.get<std::array<float, 3>>("pretrained_cfg/std");
}

}  // namespace models
