// The examples' reader of `tokenizer.json`. tests/models compares its tokens with Hugging Face's.
#include "../../examples/support/tokenizer.hpp"
#include "archives/common.hpp"

TEST_CASE("tokenizer.json: a setting whose effect is not implemented is refused by name") {
  const files::scratch at("tokenizer.json");
  const auto encode_with = [&](const char* change) {
    auto description = nlohmann::json::parse(R"({
      "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
      "decoder": {"type": "ByteLevel"}})");
    description.merge_patch(nlohmann::json::parse(change));
    at.write(description.dump());
    return tokenizer(at.file).encode("abb");
  };
  CHECK(encode_with("{}") == std::vector<std::int32_t>{2, 1});
  const std::pair<const char*, const char*> refused[] = {
      {R"({"decoder": {"type": "Metaspace"}})", "decoder 'Metaspace'"},
      {R"({"normalizer": {"type": "NFC"}})", "normalizer 'NFC'"},
      {R"({"pre_tokenizer": {"add_prefix_space": true}})", "add_prefix_space"},
      {R"({"model": {"byte_fallback": true}})", "byte_fallback"},
      {R"({"post_processor": {"type": "TemplateProcessing",
           "single": [{"Sequence": {"id": "A", "type_id": 1}}]}})",
       "type_id"}};
  for (const auto& change : refused)
    CHECK_THROWS_WITH(encode_with(change.first), ContainsSubstring(change.second));
}
