// A model's `config.json`, or another JSON file of settings.
#pragma once

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

/// Every error names the file.
class config_file {
 public:
  explicit config_file(const std::filesystem::path& path,
                       nlohmann::json::value_t kind = nlohmann::json::value_t::object)
      : path_(path.string()) {
    std::ifstream in(path, std::ios::binary);
    if (!in) refuse("it cannot be opened");
    try {
      json_ = nlohmann::json::parse(in);
    } catch (const nlohmann::json::exception& error) {
      refuse(error.what());
    }
    if (json_.type() != kind)
      refuse(std::string("it is not a JSON ") + nlohmann::json(kind).type_name());
  }

  /// A file that is missing has no settings.
  static config_file or_empty(const std::filesystem::path& path) {
    if (exists(path)) return config_file(path);
    config_file blank;
    blank.path_ = path.string();
    return blank;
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

  template <class T>
  T get(const std::string& key, const T& otherwise) const {
    return has(key) ? get<T>(key) : otherwise;
  }

  /// A whole number from 1 up.
  int count(const std::string& key) const {
    if (get<int>(key) < 1) refuse_value(key, "1 or more");
    return get<int>(key);
  }

  /// Of a setting that may be missing, one value, or a list of them.
  template <class T>
  std::vector<T> list(const std::string& key) const {
    if (!has(key)) return {};
    if (json_.at(pointer_to(key)).is_array()) return get<std::vector<T>>(key);
    return {get<T>(key)};
  }

  /// Refuses a variant of the model that the example does not implement.
  template <class T>
  void require(const std::string& key, const T& supported) const {
    if (get(key, supported) != supported) refuse_value(key, nlohmann::json(supported).dump());
  }

  /// Refuses these settings, unless they are null or empty.
  void forbid(std::initializer_list<const char*> keys) const {
    for (const std::string key : keys) {
      if (has(key) && !json_.at(pointer_to(key)).empty())
        refuse("\"" + key + "\" is not supported");
    }
  }

  [[noreturn]] void refuse_value(const std::string& key, const std::string& supported) const {
    refuse("\"" + key + "\" is " + json_.at(pointer_to(key)).dump() + ", and only " + supported +
           " is supported");
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw std::runtime_error("cannot use '" + path_ + "': " + why);
  }

 private:
  config_file() = default;

  static nlohmann::json::json_pointer pointer_to(const std::string& key) {
    return nlohmann::json::json_pointer("/" + key);
  }

  std::string path_;
  nlohmann::json json_;
};
