// Stands in for libFuzzer in ordinary builds: gives a fuzz target each file of a folder, once. It fails if
// there is none.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int count, char** words) {
  if (count != 2) return 2;
  int status = 1;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(words[1], error)) {
    std::fprintf(stderr, "%s\n", entry.path().c_str());
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    status = 0;
  }
  return status;
}
