#include "tokenizer.hpp"

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <variant>

#include "tokenizer/from_gguf.hpp"
#include "tokenizer/from_json.hpp"

tokenizer::tokenizer(const std::filesystem::path& path) {
  using namespace tokenizing;
  try {
    if (path.extension() != ".json") {
      rules_ = std::make_shared<description>(read_description(weft::gguf_file(path)));
    } else if (std::ifstream in(path, std::ios::binary); in) {
      rules_ = std::make_shared<description>(read_description(json::parse(in)));
    } else {
      throw std::runtime_error("it cannot be opened");
    }
  } catch (const std::exception& error) {
    throw std::runtime_error("cannot use the tokenizer '" + path.string() + "': " + error.what());
  }
}

std::vector<std::int32_t> tokenizer::encode(std::string_view text) const {
  std::vector<std::int32_t> ids = rules_->before;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view special = added_token_starting(text.substr(at));
    if (special.empty()) {
      ++at;
      continue;
    }
    encode_plain(text.substr(start, at - start), ids);
    ids.push_back(id_of(special));
    start = at += special.size();
  }
  encode_plain(text.substr(start), ids);
  ids.insert(ids.end(), rules_->after.begin(), rules_->after.end());
  return ids;
}

std::string tokenizer::decode(std::int32_t id) const {
  const std::string& token = rules_->tokens.token_of(id);
  if (std::holds_alternative<tokenizing::scored_pieces>(rules_->model))
    return tokenizing::scored_pieces::decode(token);
  const bool is_spelt = std::holds_alternative<tokenizing::byte_pairs>(rules_->model) &&
                        std::count(rules_->added.begin(), rules_->added.end(), token) == 0;
  return is_spelt ? tokenizing::spelt_bytes(token) : token;
}

std::int32_t tokenizer::id_of(std::string_view token) const {
  return rules_->tokens.id_of(std::string(token));
}

std::string_view tokenizer::added_token_starting(std::string_view text) const {
  std::string_view longest;
  for (const std::string& token : rules_->added) {
    if (token.size() > longest.size() && text.starts_with(token)) longest = token;
  }
  return longest;
}

void tokenizer::encode_plain(std::string_view text, std::vector<std::int32_t>& ids) const {
  std::visit([&](const auto& model) { model.encode(rules_->tokens, text, ids); }, rules_->model);
}
