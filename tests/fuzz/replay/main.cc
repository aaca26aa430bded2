// Stands in for libFuzzer in ordinary builds: gives a fuzz target each file of a folder, once.

#include <fcntl.h>

#include <vector>

#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/io/paths.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int count, char** words) {
  TENON_CHECK(count == 2);
  const std::vector<tenon::InputFile> inputs = tenon::ListFiles(words[1]);
  TENON_CHECK(!inputs.empty());
  for (const tenon::InputFile& input : inputs) {
    fmt::print(stderr, "{}\n", input.path);
    std::vector<char> bytes(input.bytes.value_or(0));
    tenon::File::Open(input.path, O_RDONLY).ReadAt(0, bytes);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }
}
