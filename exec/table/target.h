#pragma once

#include <memory>
#include <optional>
#include <string>

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/text/dialect.h"

namespace tenon {

// What a target is about to be given.
struct Delivery {
  Schema schema;            // some columns may be fused, if the target has a ready dialect
  bool ordered = false;     // the order of the morsels matters
  size_t memory_bytes = 0;  // its share, if it holds rows
};

// Where a plan's rows end: a file, a terminal, the store. Its calls come from the coordinating thread.
class Target {
 public:
  virtual ~Target() = default;

  virtual std::string name() const = 0;

  // The dialect in which it takes fused columns, if it takes them.
  virtual std::optional<Dialect> ready_dialect() const { return std::nullopt; }

  // Whether it needs a share of the budget, as a load does for its sort.
  virtual bool holds_rows() const { return false; }

  // Runs `rows` and writes them. Called once.
  virtual void Write(Context& context, const Delivery& delivery, SourcePtr rows) = 0;

  // Publishes what Write wrote. A target destroyed without it leaves nothing behind, where that is possible.
  virtual void Commit() = 0;

  virtual uint64_t rows_written() const = 0;
};

using TargetPtr = std::shared_ptr<Target>;

}  // namespace tenon
