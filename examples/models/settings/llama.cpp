#include "llama.hpp"

#include <fstream>
#include <iterator>
#include <string>

#include "../../support/checkpoint.hpp"
#include "../../support/config.hpp"

namespace models {

llama_settings::llama_settings(const std::filesystem::path& folder, weft::index_t capacity) {
  const config_file config(folder / "config.json");
  config.require<std::string>("model_type", "llama");
  config.require<std::string>("architectures/0", "LlamaForCausalLM");
  config.require<std::string>("hidden_act", "silu");
  config.require("is_causal", true);
  for (const char* key : {"attention_bias", "mlp_bias", "rope_interleaved"})
    config.require(key, false);
  config.forbid({"quantization_config", "auto_map", "rope_scaling", "layer_types"});
  for (const char* key : {"rope_parameters/rope_type", "rope_parameters/type"})
    config.require<std::string>(key, "default");
  for (const char* key : {"partial_rotary_factor", "rope_parameters/partial_rotary_factor"})
    config.require(key, 1.0);
  // A window that holds the whole text changes nothing.
  for (const char* key : {"max_position_embeddings", "sliding_window", "attention_chunk_size"}) {
    if (capacity > config.get(key, capacity))
      config.refuse(std::to_string(capacity) + " tokens are more than \"" + key + "\"");
  }
  layers = config.count("num_hidden_layers");
  width = config.count("hidden_size");
  hidden_width = config.count("intermediate_size");
  vocabulary = config.count("vocab_size");
  heads = config.count("num_attention_heads");
  shared_heads = config.has("num_key_value_heads") ? config.count("num_key_value_heads") : heads;
  head_width = config.has("head_dim") ? config.count("head_dim") : width / heads;
  eps = config.get("rms_norm_eps", 1e-6);
  rope_base = config.get("rope_parameters/rope_theta", config.get("rope_theta", 10000.0));
  shares_table = config.get("tie_word_embeddings", false);
}

weft::safetensors_file llama_settings::open_weights(const std::filesystem::path& folder) const {
  const weft::index_t queries = weft::index_t{heads} * head_width;
  const weft::index_t keys = weft::index_t{shared_heads} * head_width;
  tensor_shapes wanted{{"model.embed_tokens.weight", {vocabulary, width}},
                       {"model.norm.weight", {width}}};
  if (!shares_table ||
      weft::safetensors_file(folder / "model.safetensors").contains("lm_head.weight"))
    wanted["lm_head.weight"] = {vocabulary, width};
  for (int i = 0; i < layers; ++i) {
    const std::string at = "model.layers." + std::to_string(i) + ".";
    wanted.insert({{at + "input_layernorm.weight", {width}},
                   {at + "self_attn.q_proj.weight", {queries, width}},
                   {at + "self_attn.k_proj.weight", {keys, width}},
                   {at + "self_attn.v_proj.weight", {keys, width}},
                   {at + "self_attn.o_proj.weight", {width, queries}},
                   {at + "post_attention_layernorm.weight", {width}},
                   {at + "mlp.gate_proj.weight", {hidden_width, width}},
                   {at + "mlp.up_proj.weight", {hidden_width, width}},
                   {at + "mlp.down_proj.weight", {width, hidden_width}}});
  }
  return open_checkpoint(folder, wanted, {"rotary_emb.inv_freq"});
}

void check_chat_template(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "tokenizer_config.json";
  const config_file config = config_file::or_empty(path);
  std::ifstream apart(folder / "chat_template.jinja");
  if (!apart && !exists(path)) return;
  const std::string form = apart ? std::string(std::istreambuf_iterator<char>(apart), {})
                                 : config.get<std::string>("chat_template");
  if (form.find("<|im_start|>") == form.npos || form.find("<|im_end|>") == form.npos)
    config.refuse("only a \"chat_template\" with <|im_start|> and <|im_end|> is supported");
}

std::vector<std::int32_t> closing_tokens(const std::filesystem::path& folder) {
  const config_file generation = config_file::or_empty(folder / "generation_config.json");
  const config_file config =
      generation.has("eos_token_id") ? generation : config_file(folder / "config.json");
  return config.list<std::int32_t>("eos_token_id");
}

}  // namespace models
