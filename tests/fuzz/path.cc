// Takes its input as a path or a URL, and as the value of a partition.

#include "storage/base/error.h"
#include "storage/fs/hive_path.h"
#include "storage/fs/secrets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  TENON_CHECK(tenon::WithoutSecrets(text).size() <= size);
  TENON_CHECK(tenon::MaskSecrets(text).size() == size);
  TENON_CHECK(tenon::HiveFoldersOf(text).size() <= size / 3);

  std::string path = "name=";
  tenon::AppendHiveValue(path, text);
  const std::vector<tenon::HiveFolder> folders = tenon::HiveFoldersOf(path + "/part");
  TENON_CHECK(folders.size() == 1 && folders[0].value == text);
  return 0;
}
