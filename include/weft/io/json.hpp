// JSON through nlohmann-json. Reading builds no tree, which could be many times the text's size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <weft/base/function_ref.hpp>
#include <weft/io/file.hpp>
#include <weft/tensor/shape.hpp>

namespace weft::detail {

inline constexpr index_t max_json_bytes = 100'000'000;
inline constexpr std::size_t max_json_depth = 16;

enum class json_kind { object, array, string, natural, null, other };

/// A value, or the start of an object or an array.
struct json_item {
  json_kind kind;
  std::string_view text{};  ///< A string, or how a number or a truth value is spelt.
  index_t natural = 0;      ///< Saturated.
};

/// The keys that lead to an item. Within an array, the key is empty.
using json_path = std::vector<std::string>;
using json_visitor = function_ref<void(const json_path&, const json_item&)>;

/// Receives the events of nlohmann-json's streaming parser.
class json_events {
 public:
  json_events(const file_name& name, std::string_view subject, std::string_view text,
              json_visitor visit)
      : name_(name), subject_(subject), text_(text), visit_(visit) {}

  bool null() { return report({json_kind::null}); }
  bool boolean(bool value) { return report({json_kind::other, value ? "true" : "false"}); }
  bool number_integer(std::int64_t value) { return report({json_kind::other, join({value})}); }
  bool number_float(double, const std::string& text) { return report({json_kind::other, text}); }
  bool number_unsigned(std::uint64_t value) {
    return report({json_kind::natural, join({value}), to_index(value)});
  }
  bool string(const std::string& text) { return report({json_kind::string, text}); }
  bool binary(const nlohmann::json::binary_t&) { return report({json_kind::other}); }

  bool start_object(std::size_t) { return enter(json_kind::object); }
  bool start_array(std::size_t) { return enter(json_kind::array); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(const std::string& text) {
    if (!seen_.back().insert(text).second)
      name_.refuse({subject_, " has the key ", excerpt(text), " twice"});
    path_.back() = text;
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const nlohmann::json::exception&) {
    if (position > text_.size())
      name_.refuse({subject_, " is cut off or damaged: its JSON ends early"});
    const std::string_view read = text_.substr(0, position);
    const std::string_view line = read.substr(read.rfind('\n', position - 2) + 1);
    name_.refuse({subject_, " is not valid JSON in UTF-8: see line ",
                  std::count(read.data(), line.data(), '\n') + 1, ", column ", line.size()});
  }

 private:
  bool report(const json_item& item) {
    visit_(path_, item);
    return true;
  }

  bool enter(json_kind kind) {
    if (path_.size() == max_json_depth)
      name_.refuse({subject_, " is nested more than ", max_json_depth, " deep"});
    report({kind});
    path_.emplace_back();
    seen_.emplace_back();
    return true;
  }

  bool leave() {
    path_.pop_back();
    seen_.pop_back();
    return true;
  }

  const file_name& name_;
  std::string_view subject_;
  std::string_view text_;
  json_visitor visit_;
  json_path path_;
  std::vector<std::set<std::string>> seen_;
};

/// Visits the items of `text` in order. Messages call the text `subject`.
inline void read_json(const file_name& name, std::string_view subject, std::string_view text,
                      json_visitor visit) {
  json_events events(name, subject, text, visit);
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &events);
}

inline std::string json_string(const file_name& name, const std::string& text) {
  // The two ways of handling invalid bytes agree only if there are none, and neither throws.
  using on_error = nlohmann::json::error_handler_t;
  const nlohmann::json value(text);
  std::string quoted = value.dump(-1, ' ', false, on_error::replace);
  if (quoted != value.dump(-1, ' ', false, on_error::ignore))
    name.refuse({quoted, " is not valid UTF-8"});
  return quoted;
}

}  // namespace weft::detail
