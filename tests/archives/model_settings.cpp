// The examples follow what a model's files say, or refuse it by name.
#include "../../examples/models/pooling.hpp"
#include "../../examples/models/settings/bert.hpp"
#include "../../examples/models/settings/conversation.hpp"
#include "../../examples/models/settings/llama.hpp"
#include "../../examples/models/settings/resnet.hpp"
#include "../../examples/support/config.hpp"
#include "archives/model_folder.hpp"
#include "io/gguf_builder.hpp"

using namespace archives;

namespace {

const char* const tiny_llama = R"({"model_type": "llama", "architectures": ["LlamaForCausalLM"],
  "num_hidden_layers": 1, "hidden_size": 8, "intermediate_size": 6, "vocab_size": 5,
  "num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 64,
  "rope_scaling": null, "rope_theta": 100, "tie_word_embeddings": true, "eos_token_id": 2})";

const char* const tiny_llama_weights = R"({
  "model.embed_tokens.weight": [5, 8], "model.norm.weight": [8],
  "model.layers.0.input_layernorm.weight": [8], "model.layers.0.post_attention_layernorm.weight": [8],
  "model.layers.0.self_attn.q_proj.weight": [8, 8], "model.layers.0.self_attn.k_proj.weight": [4, 8],
  "model.layers.0.self_attn.v_proj.weight": [4, 8], "model.layers.0.self_attn.o_proj.weight": [8, 8],
  "model.layers.0.mlp.gate_proj.weight": [6, 8], "model.layers.0.mlp.up_proj.weight": [6, 8],
  "model.layers.0.mlp.down_proj.weight": [8, 6], "model.layers.0.self_attn.rotary_emb.inv_freq": [2]})";

const char* const tiny_bert = R"({"model_type": "bert", "num_hidden_layers": 1, "hidden_size": 4,
  "intermediate_size": 6, "vocab_size": 5, "max_position_embeddings": 300, "num_attention_heads": 2,
  "pruned_heads": {}})";

const char* const two_modules = R"([
  {"path": "", "type": "sentence_transformers.models.Transformer"},
  {"path": "pool", "type": "sentence_transformers.models.Pooling"})";

}  // namespace

TEST_CASE("chat: a configuration is followed, or refused by name") {
  const model_folder at;
  const auto open = [&](const char* change) {
    at.put("config.json", tiny_llama, change);
    models::llama_settings settings(at.folder, 16);
    settings.open_weights(at.folder);
    return settings;
  };
  at.put_weights(tiny_llama_weights);
  CHECK(open(R"({"sliding_window": 16})").rope_base == 100);
  CHECK(open(R"({"rope_parameters": {"rope_type": "default", "rope_theta": 7}})").rope_base == 7);
  for (const auto& change :
       refusals{{R"({"quantization_config": {"quant_method": "bitnet"}})", "quantization_config"},
                {R"({"model_type": "granite"})", "model_type"},
                {R"({"architectures": ["LlamaForSequenceClassification"]})", "architectures"},
                {R"({"auto_map": {"AutoModel": "own.Model"}})", "auto_map"},
                {R"({"hidden_act": "gelu"})", "hidden_act"},
                {R"({"attention_bias": true})", "attention_bias"},
                {R"({"mlp_bias": true})", "mlp_bias"},
                {R"({"is_causal": false})", "is_causal"},
                {R"({"rope_scaling": {"rope_type": "llama3"}})", "rope_scaling"},
                {R"({"rope_parameters": {"type": "linear"}})", "rope_parameters/type"},
                {R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor"},
                {R"({"rope_interleaved": true})", "rope_interleaved"},
                {R"({"sliding_window": 15})", "sliding_window"},
                {R"({"num_attention_heads": 0})", "num_attention_heads"},
                {R"({"head_dim": 2})",
                 "k_proj.weight' has the shape [4,8], and config.json gives [2,8]"},
                {R"({"num_key_value_heads": null})", "k_proj"},
                {R"({"tie_word_embeddings": false})", "'lm_head.weight' is missing"}}) {
    CHECK_THROWS_WITH(open(change.first), ContainsSubstring(change.second));
  }

  at.put_weights(tiny_llama_weights, R"({"lm_head.weight": [5, 8]})");
  CHECK_NOTHROW(open("{}"));
  for (const auto& change :
       refusals{{R"({"model.layers.0.self_attn.q_proj.bias": [8]})", "q_proj.bias' has no place"},
                {R"({"model.layers.1.input_layernorm.weight": [8]})", "layers.1.input_layernorm"},
                {R"({"lm_head.weight": [6, 8]})", "lm_head"}}) {
    at.put_weights(tiny_llama_weights, change.first);
    CHECK_THROWS_WITH(open("{}"), ContainsSubstring(change.second));
  }
  for (const auto& type : refusals{{"I8", "holds int8"}, {"F8_E4M3", "holds F8_E4M3"}}) {
    at.put_weights(tiny_llama_weights, "{}", "model.layers.0.mlp.up_proj.weight", type.first);
    CHECK_THROWS_WITH(open("{}"), ContainsSubstring("up_proj") && ContainsSubstring(type.second));
  }
}

TEST_CASE("chat: the model's form of conversation, and its closing tokens") {
  const model_folder at;
  at.put("config.json", tiny_llama);
  const auto form = [&] { return models::conversation(at.folder); };
  CHECK(form().closing_tokens == std::vector<std::int32_t>{2});
  at.put("generation_config.json", R"({"eos_token_id": [3, 4]})");
  CHECK(form().closing_tokens == std::vector<std::int32_t>{3, 4});

  CHECK(form().end_of_turn == "<|im_end|>");
  for (const char* other : {"{}", R"({"chat_template": "### Human: {{ text }}"})"}) {
    at.put("tokenizer_config.json", other);
    CHECK_THROWS_WITH(form(), ContainsSubstring("chat_template"));
  }
  std::ofstream(at.folder / "chat_template.jinja") << "[INST] {{ text }} [/INST]";
  CHECK(form().before_question == "[INST] ");
}

TEST_CASE("chat: a GGUF file's settings are followed, or refused by name") {
  using gguf = files::gguf_builder;
  const scratch at("model.gguf");
  const auto open = [&](gguf built) {
    for (const char* key :
         {"block_count", "embedding_length", "feed_forward_length", "attention.head_count"})
      built.key(std::string("llama.") + key, gguf::u32, gguf::bytes(key[0] == 'e' ? 4 : 1));
    built.key("llama.attention.layer_norm_rms_epsilon", gguf::f32, gguf::bytes(0.5F));
    built.key("tokenizer.ggml.tokens", gguf::array, gguf::list(gguf::string, 1, gguf::text("a")));
    at.write(built.tensor("rope_freqs.weight", {2}, 0, gguf::bytes(1.F, 4.F)).file());
    return models::llama_settings(at.file, 16);
  };
  const auto scaled = [](const char* type) {
    return gguf{}
        .key("llama.rope.scaling.type", gguf::string, gguf::text(type))
        .key("llama.rope.scaling.factor", gguf::f32, gguf::bytes(2.F));
  };
  CHECK(open({}).rope_frequencies() == numbers{1, 0.0025});
  CHECK(open(scaled("linear")).rope_frequencies() == numbers{0.5, 0.00125});
  CHECK_THROWS_WITH(open({}).open_gguf(at.file),
                    ContainsSubstring("'blk.0.attn_k.weight' is missing"));
  CHECK(models::conversation(at.file).before_question.empty());
  CHECK_THROWS_WITH(open(scaled("yarn")), ContainsSubstring("yarn"));
  CHECK_THROWS_WITH(open(gguf{}.key("general.architecture", gguf::string, gguf::text("qwen2"))),
                    ContainsSubstring("qwen2"));
  for (const char* key :
       {"llama.expert_count", "llama.context_length", "llama.rope.dimension_count"})
    CHECK_THROWS_WITH(open(gguf{}.key(key, gguf::u32, gguf::bytes(2))), ContainsSubstring(key));
}

TEST_CASE("search: an encoder that is not plain BERT is refused by name") {
  const model_folder at;
  at.put_weights(R"({"embeddings.LayerNorm.bias": [4]})");
  for (const auto& change :
       refusals{{R"({"model_type": "roberta"})", "model_type"},
                {R"({"hidden_act": "gelu_new"})", "hidden_act"},
                {R"({"position_embedding_type": "alibi"})", "position_embedding_type"},
                {R"({"is_decoder": true})", "is_decoder"},
                {R"({"quantization_config": {"load_in_8bit": true}})", "quantization_config"},
                {R"({"num_attention_heads": 3})", "num_attention_heads"},
                {"{}", "'embeddings.LayerNorm.weight' is missing"}}) {
    at.put("config.json", tiny_bert, change.first);
    CHECK_THROWS_WITH(models::bert_settings(at.folder).open_weights(at.folder),
                      ContainsSubstring(change.second));
  }
}

TEST_CASE("search: pooling, lengths and prompts are the model's") {
  const model_folder at;
  const auto settings = [&] { return models::sentence_settings(at.folder); };
  const auto vectors = [&] {
    const weft::tensor<float, 3> states{{{3, 4}, {-3, 8}, {50, 50}}};
    return elements(models::pooled(states, {{true, true, false}}, settings()));
  };
  const auto is_near = [](const numbers& x, double first, double second) {
    return x.size() == 2 && std::abs(x[0] - first) < 1e-6 && std::abs(x[1] - second) < 1e-6;
  };
  at.put("config.json", tiny_bert);
  CHECK(is_near(vectors(), 0, 1));
  CHECK(settings().most_tokens == 256);

  at.put("modules.json", (two_modules + std::string("]")).c_str());
  for (const char* first : {R"({"pooling_mode_cls_token": true})", R"({"pooling_mode": "cls"})"}) {
    at.put("pool/config.json", first);
    CHECK(is_near(vectors(), 0.6, 0.8));
  }
  at.put("config_sentence_transformers.json", R"({"similarity_fn_name": "dot",
    "prompts": {"query": "q: ", "any": "a: "}, "default_prompt_name": "any"})");
  CHECK(is_near(vectors(), 3, 4));
  CHECK((settings().query_prompt == "q: " && settings().document_prompt == "a: "));
  at.put("pool/config.json", R"({"pooling_mode": ["mean"]})");
  CHECK(is_near(vectors(), 0, 6));
  at.put("modules.json",
         (two_modules + std::string(R"(, {"type": "sentence_transformers.models.Normalize"}])"))
             .c_str());
  CHECK(is_near(vectors(), 0, 1));

  at.put("tokenizer_config.json", R"({"model_max_length": 1e30})");
  CHECK(settings().most_tokens == 300);
  at.put("sentence_bert_config.json", R"({"max_seq_length": 128})");
  CHECK(settings().most_tokens == 128);

  const auto check_refusals = [&](const char* name, const refusals& contents) {
    for (const auto& content : contents) {
      at.put(name, content.first);
      CHECK_THROWS_WITH(settings(), ContainsSubstring(content.second));
    }
    at.put(name, "{}");
  };
  check_refusals(
      "pool/config.json",
      {{R"({"pooling_mode_max_tokens": true})", "pooling_mode_max_tokens"},
       {R"({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true})", "mean_tokens"},
       {R"({"pooling_mode": "lasttoken"})", "lasttoken"},
       {R"({"pooling_mode": ["cls", "mean"]})", "pooling_mode"},
       {R"({"include_prompt": false})", "include_prompt"}});
  check_refusals("config_sentence_transformers.json",
                 {{R"({"similarity_fn_name": "euclidean"})", "euclidean"},
                  {R"({"truncate_dim": 2})", "truncate_dim"},
                  {R"({"model_type": "SparseEncoder"})", "SparseEncoder"}});
  at.put("tokenizer.json", R"({"normalizer": {"lowercase": false}})");
  check_refusals("sentence_bert_config.json", {{R"({"do_lower_case": true})", "do_lower_case"},
                                               {R"({"max_seq_length": 0})", "max_seq_length"}});
  check_refusals("tokenizer_config.json", {{R"({"do_lower_case": true})", "do_lower_case"},
                                           {R"({"truncation_side": "left"})", "truncation_side"}});
  const std::string dense =
      two_modules + std::string(R"(, {"type": "sentence_transformers.models.Dense"}])");
  check_refusals("modules.json", {{dense.c_str(), "models.Dense"}});
}

TEST_CASE("classify: a configuration is followed, or refused by name") {
  const model_folder at;
  const auto parameters = [&](const char* change) {
    at.put("config.json", R"({"architecture": "resnet18", "pretrained_cfg": {
      "input_size": [3, 224, 224], "crop_pct": 0.95, "mean": [0, 0, 0], "std": [1, 1, 1]}})",
           change);
    const models::picture_settings pictures(config_file(at.folder / "config.json"));
    CHECK(pictures.enlarged == 235);
    weft::index_t total = 0;
    for (const auto& [name, shape] : models::resnet_settings(at.folder).weights()) {
      weft::index_t count = name.find("running_") == name.npos ? 1 : 0;
      for (const weft::index_t size : shape) count *= size;
      total += count;
    }
    return total;
  };
  // As torchvision's documentation counts them.
  CHECK(parameters("{}") == 11'689'512);
  CHECK(parameters(R"({"architecture": "resnet34"})") == 21'797'672);
  for (const auto& change :
       refusals{{R"({"architecture": "resnet18d"})", "resnet18d"},
                {R"({"global_pool": "max"})", "global_pool"},
                {R"({"model_args": {"act_layer": "silu"}})", "model_args"},
                {R"({"pretrained_cfg": {"interpolation": "bilinear"}})", "interpolation"},
                {R"({"pretrained_cfg": {"crop_mode": "squash"}})", "crop_mode"},
                {R"({"pretrained_cfg": {"input_size": [3, 224, 320]}})", "input_size"},
                {R"({"pretrained_cfg": {"crop_pct": 0}})", "crop_pct"}}) {
    CHECK_THROWS_WITH(parameters(change.first), ContainsSubstring(change.second));
  }
}
