// Saving, mapping and loading .safetensors files, and refusing damaged ones.
#include <fstream>
#include <map>
#include <string>

#include <weft/io/safetensors.hpp>

#include "archives/common.hpp"

using namespace archives;
using namespace weft;

namespace {

using texts = std::map<std::string, std::string>;

std::string safetensors_with(const std::string& header, const std::string& data = "") {
  return little_endian(header.size(), 8) + header + data;
}

std::string described(const std::string& name, const char* type, const std::string& shape,
                      const char* offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

std::string opening_refusal(const scratch& at, const std::string& bytes) {
  at.write(bytes);
  return REFUSAL(safetensors_file(at.file));
}

std::string index_with(const std::string& name, const std::string& shard) {
  return R"({"weight_map": {")" + name + R"(": ")" + shard + R"("}})";
}

#ifdef __linux__
/// How much of the file is resident in this process, or -1 if it is not mapped.
long resident_kib(const fs::path& file) {
  std::ifstream maps("/proc/self/smaps");
  bool found = false;
  for (std::string line; std::getline(maps, line);) {
    found = found || line.ends_with(fs::canonical(file).string());
    if (found && line.starts_with("Rss:")) return std::stol(line.substr(4));
  }
  return -1;
}
#endif

}  // namespace

TEST_CASE("safetensors: tensors, views, expressions and metadata come back") {
  const scratch at("x.safetensors");
  const tensor<float, 2> w{{0, 1, 2}, {3, 4, 5}};
  const texts metadata{{"format", "pt"}, {"a \"note\"", "é\n"}};
  save_safetensors(at.file,
                   {{"odd", tensor<std::uint8_t, 1>{1, 2, 3}},
                    {"w", w},
                    {"wᵀ", transpose(w)},
                    {"twice", w + w},
                    {"half", tensor<bf16, 1>{1.5, -2}},
                    {"none", tensor<float, 1>()}},
                   metadata);
  const safetensors_file file(at.file);
  CHECK(file.names() == names{"half", "none", "odd", "twice", "w", "wᵀ"});
  CHECK(file.metadata() == metadata);
  CHECK((file.contains("w") && !file.contains("__metadata__")));
  CHECK(file.shape("wᵀ") == sizes{3, 2});
  CHECK(file.element_type("half") == "bf16");
  CHECK((file.holds<bf16>("half") && !file.holds<f16>("half")));
  CHECK(elements(file.get<double, 2>("w")) == numbers{0, 1, 2, 3, 4, 5});
  CHECK(elements(file.view<float, 2>("wᵀ")) == numbers{0, 3, 1, 4, 2, 5});
  CHECK(elements(file.get<float, 2>("twice")) == numbers{0, 2, 4, 6, 8, 10});
  CHECK(elements(file.get<float, 1>("half")) == numbers{1.5, -2});
  CHECK(elements(file.get<float, 1>("odd")) == numbers{1, 2, 3});
  CHECK((file.get<float, 1>("none").size() == 0 && file.view<float, 1>("none").size() == 0));
  CHECK(file.view<float, 2>("w").data() == file.view<float, 2>("w").data());

  mentions(REFUSAL(file.shape("b")), {"x.safetensors", "no tensor 'b'", "'twice'"});
  mentions(REFUSAL(file.view<float, 1>("w")), {"x.safetensors", "'w'", "float [2, 3]", "rank 1"});
  mentions(REFUSAL(file.view<float, 1>("half")), {"x.safetensors", "'half'", "bf16 [2]"});
  mentions(REFUSAL(file.get<std::int32_t, 2>("w")), {"x.safetensors", "float [2, 3]", "int32"});
}

TEST_CASE("safetensors: elements load at any alignment") {
  const scratch at("x.safetensors");
  const std::string one_and_minus_two =
      little_endian(0x3ff0'0000'0000'0000, 8) + little_endian(0xc000'0000'0000'0000, 8);
  for (std::size_t spaces = 0; spaces < 8; ++spaces) {
    at.write(safetensors_with(
        "{" + described("w", "F64", "1,2", "0,16") + "," + described("b", "BF16", "1", "16,18") +
            "," + described("mask", "BOOL", "2", "18,20") + "}" + std::string(spaces, ' '),
        one_and_minus_two + "\xc0\x3f" + little_endian(7, 2)));
    const safetensors_file file(at.file);
    const tensor_view<const double, 2> w = file.view<double, 2>("w");
    CHECK(reinterpret_cast<std::uintptr_t>(w.data()) % alignof(double) == 0);
    CHECK(elements(w) == numbers{1, -2});
    CHECK(elements(file.get<float, 2>("w")) == numbers{1, -2});
    CHECK(elements(file.view<bf16, 1>("b")) == numbers{1.5});
    CHECK(elements(file.view<bool, 1>("mask")) == numbers{1, 0});
  }
}

TEST_CASE("safetensors: empty metadata, unknown fields and types that weft lacks do no harm") {
  const scratch at("x.safetensors");
  for (const char* header : {"{}", R"({"__metadata__":{}})", R"({"__metadata__":null})"}) {
    at.write(safetensors_with(header));
    const safetensors_file file(at.file);
    CHECK((file.names().empty() && file.metadata().empty()));
  }
  at.write(safetensors_with(
      "{" + described("small", "F8_E4M3", "1", "0,1") +
          R"(,"n":{"more":{"shape":[9]},"data_offsets":[1,2],"shape":[],"dtype":"I8"}})",
      "\1\xff"));
  const safetensors_file file(at.file);
  CHECK(file.get<float, 0>("n").item() == -1);
  CHECK(file.element_type("small") == "F8_E4M3");
  CHECK((file.shape("small") == sizes{1} && !file.holds<double>("small")));
  mentions(REFUSAL(file.get<float, 1>("small")), {"x.safetensors", "'small'", "F8_E4M3"});
  mentions(REFUSAL(file.view<double, 1>("small")), {"'small'", "it holds 8-bit floats"});
}

TEST_CASE("safetensors: a view, and a formula of it, outlive the file object") {
  const scratch at("x.safetensors");
  save_safetensors(at.file, {{"w", tensor<float, 2>{{1, 2}}}});
  const auto twice = [&] {
    const auto w = safetensors_file(at.file).view<float, 2>("w");
    return w + w;
  }();
#ifndef _WIN32
  save_safetensors(at.file, {{"w", tensor<float, 2>{{5, 6}}}});
#endif
  CHECK(elements(eval(twice)) == numbers{2, 4});
}

#ifdef __linux__
TEST_CASE("safetensors: pages are resident only while a view shows them") {
  const scratch at("x.safetensors");
  constexpr index_t count = 1'500'001;
  constexpr long tensor_kib = count * 4 / 1024;
  const auto w = arange<float>(count);
  save_safetensors(at.file, {{"a", w}, {"b", w}, {"c", w}});
  const auto is_whole = [&](const auto& x) { return std::equal(w.begin(), w.end(), x.data()); };
  {
    const safetensors_file file(at.file);
    for (const char* name : {"b", "c", "a"}) {
      {
        const auto kept = file.view<float, 1>(name);
        CHECK(is_whole(file.view<float, 1>(name)));
        CHECK(is_whole(file.get<float, 1>(name)));
        CHECK(resident_kib(at.file) >= tensor_kib);
      }
      CHECK(resident_kib(at.file) == 0);
      CHECK(is_whole(file.get<float, 1>(name)));
      CHECK(is_whole(file.get<double, 1>(name)));
      CHECK(resident_kib(at.file) == 0);
    }
  }
  CHECK(resident_kib(at.file) == -1);
}
#endif

TEST_CASE("safetensors: another kind of file is named for what it is") {
  const scratch at("x.safetensors");
  mentions(REFUSAL(safetensors_file(at.file)), {"x.safetensors", "cannot open"});
  mentions(REFUSAL(safetensors_file(at.folder)), {"folder"});
  for (const auto& [bytes, kind] : impostors())
    mentions(opening_refusal(at, bytes), {"x.safetensors", kind});
  mentions(opening_refusal(at, "PK\3\4" + std::string(40, '\0')), {"PyTorch"});

  // These lengths start as a web page, a pickle and a zip archive do.
  for (const std::size_t length : {0x3cU, 0x80U, 0x4b50U})
    CHECK(opening_refusal(at, safetensors_with("{}" + std::string(length - 2, ' '))).empty());
}

TEST_CASE("safetensors: a header is checked against the file") {
  const scratch at("x.safetensors");
  const std::string good = described("w", "U8", "4", "0,4");
  const std::pair<std::string, const char*> cases[] = {
      {described("w", "U8", "5", "0,5"), "past its end"},
      {described("w", "U8", "4", "0,18446744073709551615"), "past its end"},
      {described("w", "U8", "4", "4,0"), "reversed"},
      {described("w", "F32", "1000000000000", "0,4"), "needs 4000000000000 bytes"},
      {described("w", "U8", "4294967296,4294967296,0", "0,0"), "impossibly large"},
      {described("w", "U8", "-4", "0,4"), "'shape'"},
      {described("w", "U8", "4.5", "0,4"), "'shape'"},
      {described("w", "U8", "[4]", "0,4"), "'shape'"},
      {described("w", "U8", "4", "0,4,4"), "'data_offsets'"},
      {described("w", "U8", "4", "0"), "lacks"},
      {described("w", "U8", "3", "1,4"), "bytes 0 to 1"},
      {described("w", "U8", "3", "0,3"), "bytes 3 to 4"},
      {described("\xff", "U8", "4", "0,4"), "UTF-8"},
      {good + "," + described("x", "U8", "2", "2,4"), "'w' and 'x' overlap"},
      {good + "," + good, "'w' twice"},
      {good + R"(,"__metadata__":{"step":1})", "text to text"},
      {R"("w":4)", "'entry'"},
      {R"("w":{"more":)" + std::string(100'000, '['), "nested more than 16"},
  };
  for (const auto& [members, cause] : cases) {
    mentions(opening_refusal(at, safetensors_with("{" + members + "}", "data")),
             {"x.safetensors", cause});
  }
  mentions(opening_refusal(at, little_endian(99'000'000, 8) + "{}"), {"cut off", "99000000"});
  mentions(opening_refusal(at, little_endian(~0ULL, 8) + "{}"), {"the limit is 100000000"});

  const std::string whole = safetensors_with("{" + good + "}", "data");
  for (std::size_t i = 1; i < whole.size(); ++i) {
    CAPTURE(i);
    mentions(opening_refusal(at, whole.substr(0, i)), {"x.safetensors", "cut off"});
    for (const char replacement : {'\0', '"', '9', '[', '\xff'}) {
      at.write(std::string(whole).replace(i, 1, 1, replacement));
      CHECK_NOTHROW(REFUSAL(safetensors_file(at.file).get<float, 1>("w")));
    }
  }
}

TEST_CASE("safetensors: an index opens its shards, and nothing outside its folder") {
  const scratch at("model.safetensors.index.json");
  const tensor<float, 1> a{1, 2};
  fs::create_directory(at.folder / "more");
  save_safetensors(at.folder / "one", {{"a", a}, {"unlisted", a}}, {{"format", "pt"}});
  save_safetensors(at.folder / "more" / "two", {{"b", tensor<float, 1>{3}}});
  at.write(
      "\xef\xbb\xbf\r\n"
      R"({"metadata": {"total_size": 12}, "weight_map": {"a": "one", "b": "more/two"}})");
  const safetensors_file model(at.file);
  CHECK(model.names() == names{"a", "b"});
  CHECK(model.metadata() == texts{{"format", "pt"}, {"total_size", "12"}});
  CHECK(elements(model.get<float, 1>("a")) == numbers{1, 2});
  CHECK(elements(model.view<float, 1>("b")) == numbers{3});

  mentions(opening_refusal(at, index_with("b", "one")), {"index.json", "one'", "tensor 'b'"});
  mentions(opening_refusal(at, index_with("a", "three")), {"index.json", "three", "cannot open"});
  const std::string around = "../" + at.folder.filename().string() + "/one";
  for (const std::string& shard : names{around, (at.folder / "one").generic_string(), "more/../one",
                                        "..\\\\one", "C:one", "one\\u0000", ""}) {
    mentions(opening_refusal(at, index_with("a", shard)),
             {"index.json", "'a'", "not a file within"});
  }
  mentions(opening_refusal(at, R"({"weight_map": {"a": 1}})"), {"'a'", "not the name"});
  mentions(opening_refusal(at, R"({"weight_map": ["one"]})"), {"'weight_map'"});
  mentions(opening_refusal(at, R"({"hidden_size": 576})"), {"'weight_map'"});
  mentions(opening_refusal(at, R"({"weight_map": {"a": "on)"), {"cut off"});
  mentions(opening_refusal(at, "{\n  \"weight_map\": {},}"), {"line 2, column 20"});
  mentions(opening_refusal(at, "<html>"), {"index.json", "web page"});
}

#ifndef _WIN32
TEST_CASE("safetensors: an index and its shards may be links, as in a download cache") {
  const scratch at("blob");
  const fs::path snapshot = at.folder / "snapshot";
  at.write(index_with("a", "shard.safetensors"));
  save_safetensors(at.folder / "other-blob", {{"a", tensor<float, 1>{1, 2}}});
  fs::create_directory(snapshot);
  fs::create_symlink("../blob", snapshot / "index.json");
  fs::create_symlink("../other-blob", snapshot / "shard.safetensors");
  CHECK(elements(safetensors_file(snapshot / "index.json").get<float, 1>("a")) == numbers{1, 2});
}
#endif

TEST_CASE("safetensors: a failed save leaves the old file, and nothing else") {
  const scratch at("x.safetensors");
  const tensor<float, 1> w{1, 2};
  save_safetensors(at.file, {{"w", w}});
  const std::string old = at.read();
  CHECK_THROWS_AS(save_safetensors(at.file, {{"w", w}, failing_tensor()}), std::domain_error);
  mentions(REFUSAL(save_safetensors(at.file, {{"w", w}, {"w", w}})),
           {"x.safetensors", "named 'w'"});
  mentions(REFUSAL(save_safetensors(at.file, {{"__metadata__", w}})), {"reserves"});
  mentions(REFUSAL(save_safetensors(at.file, {{"\xff", w}})), {"UTF-8"});
  mentions(REFUSAL(save_safetensors(at.file, {}, {{"note", "\xc3"}})), {"UTF-8"});
  CHECK(at.read() == old);
  CHECK(at.entries() == 1);
}

#ifdef __linux__
TEST_CASE("safetensors: a full disk leaves the old file, and nothing else") {
  const scratch at("x.safetensors");
  const auto w = arange<float>(10'000);
  check_full_disk(at, "save_safetensors", [&] { save_safetensors(at.file, {{"a", w}, {"b", w}}); });
}
#endif

TEST_CASE("echo the safetensors package's files", "[.echo-safetensors]") {
  for (const auto& found : fs::directory_iterator(echo_folder() / "in")) {
    const safetensors_file file(found.path());
    const std::vector<named_tensor> tensors =
        load_all<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                 std::uint16_t, std::uint32_t, std::uint64_t, f16, float, double>(file);
    save_safetensors(echo_folder() / "out" / found.path().filename(), tensors, file.metadata());
  }
}
