// Takes its input as pickles from Python, which must give values of every kind of field, or an Error.

#include "exec/external/pickle.h"

#include "planner/pig/parser.h"
#include "storage/base/error.h"
#include "storage/text/pig_text.h"

namespace tenon {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Schema kFields = pig::ParseSchema(
      "raw, s:chararray, i:int, f:float, d:bigdecimal, at:datetime, one:(x:boolean), m:map[long], b:{(s, "
      "t:(n:int))}");
  static Context context(Settings::For(Settings::kLeastMemoryBytes, 1, "/tmp"));
  const Buffer copy(size);  // Values may be read with the slack that a Buffer has.
  std::copy_n(data, size, copy.data());
  try {
    PickleReader reader(context);
    Arena arena;
    for (std::string_view rest(copy.data(), size); !rest.empty();) {
      const size_t items = reader.Take(rest);
      for (const Field& field : kFields) {
        for (size_t i = 0; i < items; ++i) {
          const Value value = reader.ValueAt(i, field, arena);
          TENON_CHECK(value.is_null() || value.type() == field.type || field.type == Type::kBytes);
          PigText(value);
        }
      }
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}

}  // namespace tenon
