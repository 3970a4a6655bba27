#include "checkpoint.hpp"

#include <algorithm>
#include <stdexcept>

#include <nlohmann/json.hpp>

weft::safetensors_file open_checkpoint(const std::filesystem::path& folder,
                                       const tensor_shapes& wanted,
                                       std::initializer_list<std::string_view> harmless) {
  const std::filesystem::path path = folder / "model.safetensors";
  weft::safetensors_file file(path);
  const auto refuse = [&](const std::string& name, const std::string& why) {
    throw std::runtime_error("cannot use '" + path.string() + "': the tensor '" + name + "' " +
                             why);
  };
  for (const auto& [name, shape] : wanted) {
    if (!file.contains(name)) refuse(name, "is missing");
    const std::string type = file.element_type(name);
    if (type != "float" && type != "bf16" && type != "f16" && type != "double")
      refuse(name, "holds " + type + ", and quantized weights are not supported");
    if (file.shape(name) != shape) {
      refuse(name, "has the shape " + nlohmann::json(file.shape(name)).dump() +
                       ", and config.json gives " + nlohmann::json(shape).dump());
    }
  }
  for (const std::string& name : file.names()) {
    const auto is_in_name = [&](std::string_view part) { return name.find(part) != name.npos; };
    if (!wanted.contains(name) && std::none_of(harmless.begin(), harmless.end(), is_in_name))
      refuse(name, "has no place in this model");
  }
  return file;
}
