#include "checkpoint.hpp"

#include <algorithm>
#include <stdexcept>

#include <nlohmann/json.hpp>

namespace {

[[noreturn]] void refuse_tensor(const std::filesystem::path& path, const std::string& name,
                                const std::string& why) {
  throw std::runtime_error("cannot use '" + path.string() + "': the tensor '" + name + "' " + why);
}

template <class File>
void check_tensors(const std::filesystem::path& path, const File& file, const tensor_shapes& wanted,
                   std::initializer_list<std::string_view> harmless, const char* describer) {
  for (const auto& [name, shape] : wanted) {
    if (!file.contains(name)) refuse_tensor(path, name, "is missing");
    if (file.shape(name) != shape) {
      refuse_tensor(path, name,
                    "has the shape " + nlohmann::json(file.shape(name)).dump() + ", and " +
                        describer + " gives " + nlohmann::json(shape).dump());
    }
  }
  for (const std::string& name : file.names()) {
    const auto is_in_name = [&](std::string_view part) { return name.find(part) != name.npos; };
    if (!wanted.contains(name) && std::none_of(harmless.begin(), harmless.end(), is_in_name))
      refuse_tensor(path, name, "has no place in this model");
  }
}

}  // namespace

weft::safetensors_file open_checkpoint(const std::filesystem::path& folder,
                                       const tensor_shapes& wanted,
                                       std::initializer_list<std::string_view> harmless) {
  const std::filesystem::path path = folder / "model.safetensors";
  weft::safetensors_file file(path);
  for (const auto& named : wanted) {
    if (!file.contains(named.first)) continue;
    const std::string type = file.element_type(named.first);
    if (type != "float" && type != "bf16" && type != "f16" && type != "double")
      refuse_tensor(path, named.first,
                    "holds " + type + ", and quantized weights are not supported");
  }
  check_tensors(path, file, wanted, harmless, "config.json");
  return file;
}

void check_gguf_tensors(const std::filesystem::path& path, const weft::gguf_file& file,
                        const tensor_shapes& wanted) {
  check_tensors(path, file, wanted, {}, "the metadata");
}
