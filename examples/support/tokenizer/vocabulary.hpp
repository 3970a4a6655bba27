// Tokens and their ids, in both directions.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace tokenizing {

using token_ids = std::vector<std::int32_t>;

class vocabulary {
 public:
  void add(const std::string& token, std::int32_t id) {
    ids_[token] = id;
    tokens_[id] = token;
  }

  std::optional<std::int32_t> find(const std::string& token) const {
    const auto found = ids_.find(token);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  std::int32_t id_of(const std::string& token) const {
    if (const auto id = find(token)) return *id;
    throw std::out_of_range("the vocabulary has no token '" + token + "'");
  }

  const std::string& token_of(std::int32_t id) const {
    const auto found = tokens_.find(id);
    if (found != tokens_.end()) return found->second;
    throw std::out_of_range("the vocabulary has no id " + std::to_string(id));
  }

 private:
  std::unordered_map<std::string, std::int32_t> ids_;
  std::unordered_map<std::int32_t, std::string> tokens_;
};

}  // namespace tokenizing
