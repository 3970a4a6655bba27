#include "sentences.hpp"

#include <algorithm>
#include <vector>

#include "../../support/config.hpp"

namespace models {

sentence_settings::sentence_settings(const std::filesystem::path& folder) {
  read_comparison(config_file::or_empty(folder / "config_sentence_transformers.json"));
  read_pooling(read_modules(folder));
  read_text_rules(folder);
}

void sentence_settings::read_comparison(const config_file& config) {
  config.require<std::string>("model_type", "SentenceTransformer");
  config.forbid({"truncate_dim"});
  normalizes = config.get<std::string>("similarity_fn_name", "cosine") == "cosine";
  if (!normalizes) config.require<std::string>("similarity_fn_name", "dot");
  if (config.has("default_prompt_name")) {
    query_prompt = document_prompt =
        config.get<std::string>("prompts/" + config.get<std::string>("default_prompt_name"));
  }
  query_prompt = config.get("prompts/query", query_prompt);
  for (const char* key : {"prompts/corpus", "prompts/passage", "prompts/document"})
    document_prompt = config.get(key, document_prompt);
}

config_file sentence_settings::read_modules(const std::filesystem::path& folder) {
  if (!exists(folder / "modules.json"))
    return config_file::or_empty(folder / "1_Pooling" / "config.json");
  const config_file modules(folder / "modules.json", nlohmann::json::value_t::array);
  const std::vector<std::string> known{".Transformer", ".Pooling", ".Normalize"};
  for (std::size_t i = 0; i < 2 || modules.has(std::to_string(i)); ++i) {
    const auto type = modules.get<std::string>(std::to_string(i) + "/type");
    if (i >= known.size() || !type.starts_with("sentence_transformers.") ||
        !type.ends_with(known[i])) {
      modules.refuse("it has " + type +
                     ", and only Transformer, Pooling and then Normalize are supported");
    }
  }
  modules.require<std::string>("0/path", "");
  normalizes = normalizes || modules.has("2");
  return config_file(folder / modules.get<std::string>("1/path") / "config.json");
}

void sentence_settings::read_pooling(const config_file& config) {
  if (!query_prompt.empty() || !document_prompt.empty()) config.require("include_prompt", true);
  if (config.has("pooling_mode")) {
    const auto modes = config.list<std::string>("pooling_mode");
    pools_first_token = modes == std::vector<std::string>{"cls"};
    if (!pools_first_token && modes != std::vector<std::string>{"mean"})
      config.refuse_value("pooling_mode", "\"mean\" or \"cls\"");
    return;
  }
  for (const char* mode :
       {"max_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken"})
    config.require(std::string("pooling_mode_") + mode, false);
  pools_first_token = config.get("pooling_mode_cls_token", false);
  if (pools_first_token) config.require("pooling_mode_mean_tokens", false);
}

void sentence_settings::read_text_rules(const std::filesystem::path& folder) {
  const config_file config = config_file::or_empty(folder / "sentence_bert_config.json");
  config.require<std::string>("transformer_task", "feature-extraction");
  config.require<std::string>("modality_config/text/method_output_name", "last_hidden_state");
  config.forbid({"processing_kwargs", "query_length", "document_length", "query_expansion",
                 "model_args", "config_args", "tokenizer_args"});
  const config_file words = config_file::or_empty(folder / "tokenizer_config.json");
  words.require<std::string>("truncation_side", "right");
  // A tokenizer with no limit has 1e30.
  const double limit =
      config.get("max_seq_length", words.get<double>("model_max_length", most_tokens));
  const int positions = config_file(folder / "config.json").count("max_position_embeddings");
  most_tokens = static_cast<int>(std::min<double>(std::max(limit, 0.0), positions));
  if (most_tokens < 2) config.refuse("\"max_seq_length\" leaves no room for a text");

  // These would overrule `tokenizer.json`, which is all that the tokeniser reads.
  const config_file rules = config_file::or_empty(folder / "tokenizer.json");
  const bool lowers_case = rules.get("normalizer/lowercase", true);
  if (!lowers_case) config.require("do_lower_case", false);
  words.require("do_lower_case", lowers_case);
  words.require("strip_accents", rules.get("normalizer/strip_accents", lowers_case));
  words.require("tokenize_chinese_chars", rules.get("normalizer/handle_chinese_chars", true));
}

}  // namespace models
