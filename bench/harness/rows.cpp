#include "rows.hpp"

namespace bench {
namespace {

std::string joined(const std::vector<index>& sizes) {
  std::string text;
  for (const index size : sizes) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text;
}

const std::pair<const char*, index> chain_sizes[] = {
    {"4K", 4 << 10}, {"256K", 256 << 10}, {"32M", 32 << 20}};

row arithmetic() {
  row r{"arithmetic chain", {}};
  for (const auto& [name, n] : chain_sizes) {
    r.shapes.push_back({name, {op::arithmetic, {n}}});
  }
  return r;
}

row maths() {
  row r{"maths chain", {}};
  for (const auto& [function, kind] :
       {std::pair{"exp ", op::exp}, {"tanh ", op::tanh}, {"erf ", op::erf}, {"silu ", op::silu}}) {
    for (const auto& [name, n] : chain_sizes)
      r.shapes.push_back({function + std::string(name), {kind, {n}}, 1.1});
  }
  return r;
}

row layouts() {
  return {"broadcast and transpose",
          {{"4096x768 + row", {op::add_row, {4096, 768}}, 2},
           {"4096x768 + column", {op::add_column, {4096, 768}}, 2},
           {"100000x3 + row", {op::add_row, {100000, 3}}, 2},
           {"2048x2048 + transposed", {op::add_transposed, {2048, 2048}}, 2},
           {"8x64x56x56 to NHWC", {op::channels_last, {8, 64, 56, 56}}, 2}}};
}

row reductions() {
  row r{"reduction", {}};
  for (const std::vector<index>& sizes :
       {std::vector<index>{4096, 768}, {1000000, 4}, {64, 128, 256}}) {
    for (int axis = all_axes; axis < static_cast<int>(sizes.size()); ++axis) {
      const std::string along = axis == all_axes ? " all" : " axis " + std::to_string(axis);
      r.shapes.push_back({joined(sizes) + along, {op::reduce, sizes, axis}, 1.2});
    }
  }
  return r;
}

row normalisations() {
  row r{"softmax and norms", {}};
  for (const auto& [name, kind] :
       {std::pair{"softmax ", op::softmax}, {"rms ", op::rms_norm}, {"layer ", op::layer_norm}}) {
    for (const std::vector<index>& sizes :
         {std::vector<index>{16384, 64}, {1024, 768}, {32, 32000}}) {
      r.shapes.push_back({name + joined(sizes), {kind, sizes}, 1.25});
    }
  }
  return r;
}

row products(bool is_double) {
  const std::vector<index> all_sizes[] = {
      {1, 64, 64, 64},      {1, 256, 256, 256},  {1, 1024, 1024, 1024}, {1, 2048, 2048, 2048},
      {1, 1000, 999, 1001}, {1, 128, 768, 3072}, {64, 64, 64, 64}};
  row r{is_double ? "double product" : "float product", {}};
  for (const std::vector<index>& sizes : all_sizes) {
    const std::string batch = sizes[0] > 1 ? std::to_string(sizes[0]) + " of " : "";
    for (const std::string layout : {"NN", "NT", "TN", "TT"}) {
      std::string name = batch + joined({sizes.begin() + 1, sizes.end()});
      name.append(" ").append(layout);
      r.shapes.push_back(
          {name,
           {op::product, sizes, all_axes, is_double, layout[0] == 'T', layout[1] == 'T'},
           1,
           sizes[1] >= 1024 ? 0.88 : 0});
    }
  }
  return r;
}

row epilogues() {
  row r{"product with epilogue", {}};
  for (const auto& [m, k, n] :
       {std::array<index, 3>{128, 768, 3072}, {4096, 64, 1024}, {512, 512, 512}}) {
    r.shapes.push_back({joined({m, k, n}), {op::product_epilogue, {1, m, k, n}}, 1.25});
  }
  return r;
}

row few_rows() {
  row r{"few rows", {}};
  for (const auto& [k, n] : {std::array<index, 2>{4096, 4096}, {576, 49152}}) {
    for (const index m : {1, 4, 8}) {
      for (const bool packed : {false, true}) {
        r.shapes.push_back(
            {joined({m, k, n}) + (packed ? " packed" : " plain"),
             {.kind = op::linear, .sizes = {1, m, k, n}, .b_transposed = true, .packed = packed},
             1.1,
             m == 1 ? 0.85 : 0});
      }
    }
  }
  return r;
}

row narrow_weights() {
  row r{"few rows, narrow weights", {}};
  for (const auto& [k, n] : {std::array<index, 2>{4096, 4096}, {576, 49152}}) {
    for (const index m : {1, 4, 8}) {
      for (const auto& [name, stored] : {std::pair{" bf16", weights::bf16},
                                         {" 8-bit", weights::int8},
                                         {" 4-bit", weights::int4}}) {
        r.shapes.push_back({joined({m, k, n}) + name,
                            {.kind = op::linear,
                             .sizes = {1, m, k, n},
                             .b_transposed = true,
                             .packed = true,
                             .stored = stored},
                            1.1,
                            m == 1 ? 0.85 : 0});
      }
    }
  }
  return r;
}

row narrow_products() {
  row r{"bf16 product", {}};
  for (const index n : {1024, 2048}) {
    r.shapes.push_back({joined({n, n, n}),
                        {.kind = op::linear,
                         .sizes = {1, n, n, n},
                         .b_transposed = true,
                         .packed = true,
                         .stored = weights::bf16,
                         .narrow_a = true},
                        0.95});
  }
  return r;
}

row convolutions(bool winograd) {
  // Input channels, side, output channels, kernel, stride and groups. All but the last are
  // ResNet-18's.
  const std::array<index, 6> layers[] = {
      {3, 224, 64, 7, 2, 1},   {64, 56, 64, 3, 1, 1},   {64, 56, 128, 3, 2, 1},
      {64, 56, 128, 1, 2, 1},  {128, 28, 128, 3, 1, 1}, {128, 28, 256, 3, 2, 1},
      {128, 28, 256, 1, 2, 1}, {256, 14, 256, 3, 1, 1}, {256, 14, 512, 3, 2, 1},
      {256, 14, 512, 1, 2, 1}, {512, 7, 512, 3, 1, 1},  {128, 56, 128, 3, 1, 128}};
  row r{winograd ? "Winograd convolution" : "convolution", {}};
  for (const index batch : {1, 16}) {
    for (const auto& [in, side, out, kernel, stride, groups] : layers) {
      if (winograd && (kernel != 3 || stride != 1 || groups != 1)) continue;
      const std::string to = groups > 1 ? " depthwise" : " to " + std::to_string(out);
      r.shapes.push_back({joined({batch, in, side, side}) + to + ", " + joined({kernel, kernel}),
                          {.kind = op::convolution,
                           .sizes = {batch, in, side, out, kernel, stride, groups},
                           .winograd = winograd},
                          winograd ? 1.5 : 1});
    }
  }
  return r;
}

row attention() {
  row r{"attention", {}};
  for (const index length : {128, 1024, 4096}) {
    for (const bool causal : {false, true}) {
      r.shapes.push_back(
          {std::to_string(length) + (causal ? " causal" : ""),
           {.kind = op::attention, .sizes = {12, length, length, 64}, .causal = causal},
           1.2});
    }
  }
  r.shapes.push_back({"1 query, 2048 keys", {op::attention, {12, 1, 2048, 64}}, 1.2});
  return r;
}

row fixed() {
  row r{"fixed tensors", {}, false};
  for (const index n : {3, 4, 8, 16}) {
    r.shapes.push_back(
        {joined({n, n}) + (n == 16 ? " views" : ""), {op::fixed_product, {fixed_count, n}}});
  }
  return r;
}

}  // namespace

std::vector<row> all_rows() {
  return {arithmetic(),
          maths(),
          layouts(),
          reductions(),
          normalisations(),
          products(false),
          products(true),
          epilogues(),
          few_rows(),
          narrow_weights(),
          narrow_products(),
          convolutions(false),
          convolutions(true),
          attention(),
          {"several outputs",
           {{"AdamW 10M", {op::adamw, {10'000'000}}, 1.1},
            {"layer norm backward 8192x768", {op::layer_norm_backward, {8192, 768}}, 1.1}}},
          fixed(),
          {"small sizes",
           {{"1024 borrowed", {op::arithmetic, {1024}}, 0.85},
            {"1024 owning", {op::arithmetic_owning, {1024}}, 0.85}},
           false},
          {"no -march flag",
           {{"1024x1024x1024", {op::product, {1, 1024, 1024, 1024}}, 0.9}},
           true,
           true}};
}

}  // namespace bench
