// A page's header is a struct in Thrift's compact protocol. Arrow parses it only in the course of reading the
// whole page into memory, which is what a large page has to be spared.
//
//   struct := (head [zigzag(id)] value)* 00
//   head   := one byte: the step from the previous field's id, or 0 if the id follows; and the value's kind

#include "modules/columnar/parquet/page_header.h"

#include <algorithm>

#include "storage/base/bytes.h"
#include "storage/base/function_ref.h"

namespace tenon::columnar {
namespace {

enum class ThriftKind : uint8_t {
  kTrue = 1,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid
};

class ThriftReader {
 public:
  explicit ThriftReader(WireReader& bytes) : bytes_(bytes) {}

  // Calls `take` with the id and the kind of each field. If that returns false, the value is skipped.
  void Struct(FunctionRef<bool(int64_t id, ThriftKind kind)> take) {
    const Nesting nesting(*this);
    int64_t id = 0;
    for (uint8_t head = 0; (head = bytes_.Byte()) != 0;) {
      id = head >> 4 == 0 ? UnZigZag(bytes_.Varint(UINT16_MAX)) : id + (head >> 4);
      if (const auto kind = static_cast<ThriftKind>(head & 15); !take(id, kind)) Skip(kind);
    }
  }

  int32_t Integer() { return static_cast<int32_t>(UnZigZag(bytes_.Varint(UINT32_MAX))); }

  uint32_t Size() {
    const int32_t size = Integer();
    Require(size >= 0, "a page's header has a negative size");
    return static_cast<uint32_t>(size);
  }

  parquet::Encoding::type Encoding() {
    return static_cast<parquet::Encoding::type>(std::min<uint32_t>(Size(), parquet::Encoding::UNDEFINED));
  }

 private:
  struct Nesting {
    explicit Nesting(ThriftReader& reader) : depth(reader.depth_) {
      Require(++depth < 32, "a page's header nests too deeply");
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth; }
    int& depth;
  };

  // A field's truth is in its head, but an element's takes a byte.
  void SkipElement(int number) {
    const Nesting nesting(*this);
    const auto kind = static_cast<ThriftKind>(number);
    Skip(kind == ThriftKind::kTrue || kind == ThriftKind::kFalse ? ThriftKind::kByte : kind);
  }

  void Skip(ThriftKind kind) {
    using enum ThriftKind;
    if (kind == kByte || kind == kDouble || kind == kUuid) {
      bytes_.Bytes(kind == kByte ? 1 : kind == kDouble ? 8 : 16);
    } else if (kind == kI16 || kind == kI32 || kind == kI64) {
      bytes_.Varint();
    } else if (kind == kBinary) {
      bytes_.Sized();
    } else if (kind == kList || kind == kSet) {
      const uint8_t head = bytes_.Byte();
      for (size_t left = head >> 4 == 15 ? bytes_.Count() : head >> 4; left > 0; --left)
        SkipElement(head & 15);
    } else if (kind == kMap) {
      size_t left = bytes_.Count();
      for (const uint8_t kinds = left > 0 ? bytes_.Byte() : 0; left > 0; --left) {
        SkipElement(kinds >> 4);
        SkipElement(kinds & 15);
      }
    } else if (kind == kStruct) {
      Struct([](int64_t /*id*/, ThriftKind /*kind*/) { return false; });
    } else {
      Require(kind == kTrue || kind == kFalse, "a page's header is malformed");
    }
  }

  WireReader& bytes_;
  int depth_ = 0;
};

// The members of DataPageHeader. DictionaryPageHeader has the first two.
bool TakeDataField(ThriftReader& thrift, int64_t id, ThriftKind kind, PageHeader& header) {
  if (kind != ThriftKind::kI32 || id < 1 || id > 4) return false;
  if (id == 1) {
    header.entries = thrift.Size();
  } else {
    (id == 2   ? header.encoding
     : id == 3 ? header.definition_encoding
               : header.repetition_encoding) = thrift.Encoding();
  }
  return true;
}

bool TakeDataV2Field(ThriftReader& thrift, int64_t id, ThriftKind kind, PageHeader& header) {
  if (id == 7) header.compressed = kind != ThriftKind::kFalse;
  if (kind != ThriftKind::kI32 || (id != 1 && (id < 4 || id > 6))) return false;
  if (id == 4) {
    header.encoding = thrift.Encoding();
  } else {
    (id == 1 ? header.entries : id == 5 ? header.definition_bytes : header.repetition_bytes) = thrift.Size();
  }
  return true;
}

}  // namespace

PageHeader PageHeader::Take(WireReader& bytes) {
  PageHeader header;
  ThriftReader thrift(bytes);
  unsigned seen = 0;
  thrift.Struct([&](int64_t id, ThriftKind kind) {
    if (kind == ThriftKind::kStruct && (id == 5 || id == 7 || id == 8)) {
      thrift.Struct([&](int64_t inner_id, ThriftKind inner_kind) {
        return (id == 8 ? TakeDataV2Field : TakeDataField)(thrift, inner_id, inner_kind, header);
      });
      return true;
    }
    if (kind != ThriftKind::kI32 || id < 1 || id > 4) return false;
    seen |= 1U << id;
    if (id == 1)
      header.type = static_cast<Type>(std::min(thrift.Size(), static_cast<uint32_t>(Type::kUnknown)));
    if (id == 2) header.raw_bytes = thrift.Size();
    if (id == 3) header.stored_bytes = thrift.Size();
    if (id == 4) header.checksum = static_cast<uint32_t>(thrift.Integer());
    return true;
  });
  Require((seen & 0b1110) == 0b1110, "a page's header lacks its type or its sizes");
  Require(uint64_t{header.definition_bytes} + header.repetition_bytes <=
              std::min(header.raw_bytes, header.stored_bytes),
          "a page's levels are longer than the page");
  return header;
}

}  // namespace tenon::columnar
