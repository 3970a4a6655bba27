#include "bert.hpp"

#include <string>

#include "../../support/checkpoint.hpp"
#include "../../support/config.hpp"

namespace models {

bert_settings::bert_settings(const std::filesystem::path& folder) {
  const config_file config(folder / "config.json");
  config.require<std::string>("model_type", "bert");
  config.require<std::string>("hidden_act", "gelu");
  config.require<std::string>("position_embedding_type", "absolute");
  for (const char* key : {"is_decoder", "add_cross_attention"}) config.require(key, false);
  config.forbid({"quantization_config", "auto_map", "pruned_heads"});
  layers = config.count("num_hidden_layers");
  width = config.count("hidden_size");
  hidden_width = config.count("intermediate_size");
  vocabulary = config.count("vocab_size");
  positions = config.count("max_position_embeddings");
  segments = config.get("type_vocab_size", 2);
  heads = config.count("num_attention_heads");
  eps = config.get("layer_norm_eps", 1e-12);
  if (width % heads != 0) config.refuse("\"num_attention_heads\" does not divide \"hidden_size\"");
}

weft::safetensors_file bert_settings::open_weights(const std::filesystem::path& folder) const {
  tensor_shapes wanted{{"embeddings.word_embeddings.weight", {vocabulary, width}},
                       {"embeddings.position_embeddings.weight", {positions, width}},
                       {"embeddings.token_type_embeddings.weight", {segments, width}}};
  const auto add_dense = [&](const std::string& name, int outputs, int inputs) {
    wanted.insert({{name + ".weight", {outputs, inputs}}, {name + ".bias", {outputs}}});
  };
  const auto add_norm = [&](const std::string& name) {
    wanted.insert({{name + ".LayerNorm.weight", {width}}, {name + ".LayerNorm.bias", {width}}});
  };
  add_norm("embeddings");
  for (int i = 0; i < layers; ++i) {
    const std::string at = "encoder.layer." + std::to_string(i) + ".";
    for (const char* name : {"self.query", "self.key", "self.value", "output.dense"})
      add_dense(at + "attention." + name, width, width);
    add_dense(at + "intermediate.dense", hidden_width, width);
    add_dense(at + "output.dense", width, hidden_width);
    add_norm(at + "attention.output");
    add_norm(at + "output");
  }
  // A sentence's vector does not come from BERT's own pooler.
  return open_checkpoint(folder, wanted, {"pooler.dense.", "embeddings.position_ids"});
}

}  // namespace models
