// A model's `config.json`.
#pragma once

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <nlohmann/json.hpp>

/// Every error names the file.
class config_file {
 public:
  explicit config_file(const std::filesystem::path& path) : path_(path.string()) {
    std::ifstream in(path, std::ios::binary);
    if (!in) refuse("it cannot be opened");
    try {
      json_ = nlohmann::json::parse(in);
    } catch (const nlohmann::json::exception& error) {
      refuse(error.what());
    }
    if (!json_.is_object()) refuse("it is not a JSON object");
  }

  /// A key may be a path, such as "pretrained_cfg/mean".
  bool has(const std::string& key) const {
    return json_.contains(pointer_to(key)) && !json_.at(pointer_to(key)).is_null();
  }

  template <class T>
  T get(const std::string& key) const {
    if (!has(key)) refuse("it lacks \"" + key + "\"");
    const nlohmann::json& given = json_.at(pointer_to(key));
    const std::string complaint = "\"" + key + "\" is " + given.dump();
    try {
      T value = given.get<T>();
      // nlohmann-json would cut a fraction off, or wrap.
      if (std::is_integral_v<T> && nlohmann::json(value) != given) refuse(complaint);
      return value;
    } catch (const nlohmann::json::exception&) {
      refuse(complaint);
    }
  }

  /// Refuses a variant of the model that the example does not implement.
  template <class T>
  void require(const std::string& key, const T& supported) const {
    if (!has(key) || get<T>(key) == supported) return;
    refuse("\"" + key + "\" is " + json_.at(pointer_to(key)).dump() + ", and only " +
           nlohmann::json(supported).dump() + " is supported");
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw std::runtime_error("cannot use '" + path_ + "': " + why);
  }

 private:
  static nlohmann::json::json_pointer pointer_to(const std::string& key) {
    return nlohmann::json::json_pointer("/" + key);
  }

  std::string path_;
  nlohmann::json json_;
};
