#include "llama.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "../../support/config.hpp"

namespace models {

llama_settings::llama_settings(const std::filesystem::path& model, weft::index_t capacity) {
  is_gguf(model) ? read_metadata(model, capacity) : read_config(model, capacity);
}

void llama_settings::read_config(const std::filesystem::path& folder, weft::index_t capacity) {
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
  names = {"model.embed_tokens", "lm_head",
           "model.norm",         "model.layers.",
           "input_layernorm",    "self_attn.q_proj",
           "self_attn.k_proj",   "self_attn.v_proj",
           "self_attn.o_proj",   "post_attention_layernorm",
           "mlp.gate_proj",      "mlp.up_proj",
           "mlp.down_proj"};
  layers = config.count("num_hidden_layers");
  width = config.count("hidden_size");
  hidden_width = config.count("intermediate_size");
  vocabulary = config.count("vocab_size");
  heads = config.count("num_attention_heads");
  shared_heads = config.has("num_key_value_heads") ? config.count("num_key_value_heads") : heads;
  head_width = config.has("head_dim") ? config.count("head_dim") : width / heads;
  eps = config.get("rms_norm_eps", 1e-6);
  rope_base = config.get("rope_parameters/rope_theta", config.get("rope_theta", 10000.0));
  rope_divisors.assign(static_cast<std::size_t>(head_width / 2), 1);
  rope_is_interleaved = false;
  shares_table = config.get("tie_word_embeddings", false);
}

void llama_settings::read_metadata(const std::filesystem::path& path, weft::index_t capacity) {
  const weft::gguf_file file(path);
  const auto require = [&](bool holds, const std::string& why) {
    if (!holds) throw std::runtime_error("cannot use '" + path.string() + "': " + why);
  };
  const auto only = [&]<class T>(const std::string& key, const T& supported) {
    const T given = file.metadata<T>(key, supported);
    require(
        given == supported,
        "\"" + key + "\" is " +
            nlohmann::json(given).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
            ", and only " + nlohmann::json(supported).dump() + " is supported");
  };
  const auto count = [&](const std::string& key, int otherwise = 0) {
    const int given = otherwise > 0 ? file.metadata<int>(key, otherwise) : file.metadata<int>(key);
    require(given > 0, "\"" + key + "\" is not 1 or more");
    return given;
  };
  only("general.architecture", std::string("llama"));
  only("llama.expert_count", 0);
  only("llama.attention.causal", true);
  for (const std::string key : {"llama.context_length", "llama.attention.sliding_window"}) {
    require(capacity <= file.metadata<weft::index_t>(key, capacity),
            std::to_string(capacity) + " tokens are more than \"" + key + "\"");
  }
  names = {"token_embd", "output",      "output_norm", "blk.",     "attn_norm", "attn_q",  "attn_k",
           "attn_v",     "attn_output", "ffn_norm",    "ffn_gate", "ffn_up",    "ffn_down"};
  layers = count("llama.block_count");
  require(layers <= std::ssize(file.names()), "\"llama.block_count\" is more than it has tensors");
  width = count("llama.embedding_length");
  hidden_width = count("llama.feed_forward_length");
  vocabulary =
      static_cast<int>(file.metadata<std::vector<std::string>>("tokenizer.ggml.tokens").size());
  heads = count("llama.attention.head_count");
  shared_heads = count("llama.attention.head_count_kv", heads);
  head_width = count("llama.attention.key_length", width / heads);
  require(head_width <= 1 << 16, "its heads are impossibly wide");
  only("llama.attention.value_length", head_width);
  only("llama.rope.dimension_count", head_width);
  eps = file.metadata<double>("llama.attention.layer_norm_rms_epsilon");
  rope_base = file.metadata<double>("llama.rope.freq_base", 10000);

  if (file.metadata<std::string>("llama.rope.scaling.type", "none") != "linear") {
    only("llama.rope.scaling.type", std::string("none"));
    only("llama.rope.scaling.factor", 1.0);
  }
  only("llama.rope.scale_linear", 1.0);
  only("llama.rope.scaling.attn_factor", 1.0);
  rope_divisors.assign(static_cast<std::size_t>(head_width / 2),
                       file.metadata<double>("llama.rope.scaling.factor", 1));
  if (file.contains("rope_freqs.weight")) {
    const auto divisors = file.get<double, 1>("rope_freqs.weight");
    require(divisors.size() == head_width / 2,
            "'rope_freqs.weight' does not have a value for each pair of a head");
    for (std::size_t i = 0; i < rope_divisors.size(); ++i) rope_divisors[i] *= divisors(i);
  }
  rope_is_interleaved = true;
  shares_table = true;
}

std::vector<double> llama_settings::rope_frequencies() const {
  std::vector<double> frequencies;
  for (const double divisor : rope_divisors) {
    const double pair = static_cast<double>(frequencies.size());
    frequencies.push_back(std::pow(rope_base, -2 * pair / head_width) / divisor);
    if (!std::isfinite(frequencies.back()))
      throw std::runtime_error("the model's settings for RoPE give a frequency that is not finite");
  }
  return frequencies;
}

tensor_shapes llama_settings::shapes(bool has_head) const {
  const weft::index_t queries = weft::index_t{heads} * head_width;
  const weft::index_t keys = weft::index_t{shared_heads} * head_width;
  tensor_shapes wanted{{llama_names::of(names.table), {vocabulary, width}},
                       {llama_names::of(names.final_norm), {width}}};
  if (has_head || !shares_table) wanted[llama_names::of(names.head)] = {vocabulary, width};
  for (int i = 0; i < layers; ++i) {
    wanted.insert({{names.of(names.attention_norm, i), {width}},
                   {names.of(names.query, i), {queries, width}},
                   {names.of(names.key, i), {keys, width}},
                   {names.of(names.value, i), {keys, width}},
                   {names.of(names.output, i), {width, queries}},
                   {names.of(names.feed_forward_norm, i), {width}},
                   {names.of(names.gate, i), {hidden_width, width}},
                   {names.of(names.up, i), {hidden_width, width}},
                   {names.of(names.down, i), {width, hidden_width}}});
  }
  return wanted;
}

weft::safetensors_file llama_settings::open_weights(const std::filesystem::path& folder) const {
  const bool has_head =
      weft::safetensors_file(folder / "model.safetensors").contains(llama_names::of(names.head));
  return open_checkpoint(folder, shapes(has_head), {"rotary_emb.inv_freq"});
}

weft::gguf_file llama_settings::open_gguf(const std::filesystem::path& path) const {
  weft::gguf_file file(path);
  tensor_shapes wanted = shapes(file.contains(llama_names::of(names.head)));
  if (file.contains("rope_freqs.weight")) wanted["rope_freqs.weight"] = {head_width / 2};
  check_gguf_tensors(path, file, wanted);
  return file;
}

}  // namespace models
