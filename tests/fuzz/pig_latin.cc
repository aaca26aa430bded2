// Takes its input as a script, each statement of which must parse or give an Error that says where. Nothing
// is run.

#include "planner/pig/parser.h"
#include "storage/base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace pig = tenon::pig;
  try {
    pig::Lexer lexer(std::make_shared<pig::Script>("fuzz.pig", std::string(data, data + size)));
    for (auto tokens = lexer.NextStatement(); !tokens.empty(); tokens = lexer.NextStatement()) {
      pig::ParseStatement(tokens);
    }
  } catch (const tenon::Error& error) {
    TENON_CHECK(error.where().starts_with("fuzz.pig:"));
  }
  return 0;
}
