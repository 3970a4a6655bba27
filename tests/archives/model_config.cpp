// The examples' reader of the `config.json` that lies beside a model's weights.
#include "../../examples/support/config.hpp"
#include "archives/common.hpp"

TEST_CASE("config.json: a mistake is named, and no count is cut to fit") {
  const files::scratch at("config.json");
  at.write("{\n\"heads\": 9,\n}");
  CHECK_THROWS_WITH(config_file(at.file),
                    ContainsSubstring("config.json") && ContainsSubstring("line 3"));

  at.write(R"({"whole": 9.0, "fraction": 9.5, "large": 4294967305, "text": "9"})");
  const config_file config(at.file);
  CHECK(config.get<int>("whole") == 9);
  CHECK_THROWS_WITH(config.get<int>("fraction"), EndsWith("\"fraction\" is 9.5"));
  CHECK_THROWS_WITH(config.get<int>("large"), EndsWith("\"large\" is 4294967305"));
  CHECK_THROWS_WITH(config.get<int>("text"), EndsWith("\"text\" is \"9\""));
}
