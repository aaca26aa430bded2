#include "planner/pig/loose_rows.h"

#include "exec/runtime/context.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon::pig {
namespace {

class LineKernel final : public Kernel {
 public:
  LineKernel(char delimiter, std::optional<uint32_t> position) : delimiter_(delimiter), position_(position) {}

  void Run(const Batch& lines, Value* out, Arena& arena) override {
    for (size_t row = 0; row < lines.rows; ++row) {
      Split(lines, row, position_ ? *position_ + size_t{1} : SIZE_MAX);
      if (position_) {
        out[row] = *position_ < fields_.size() ? fields_.back() : Value();
      } else {
        out[row] = MakeNested(Type::kTuple, fields_, arena);
      }
    }
  }

 private:
  void Split(const Batch& lines, size_t row, size_t most_fields) {
    fields_.clear();
    for (const Value* column : lines.columns) {
      const std::string_view line = column[row].bytes();
      for (size_t begin = 0; begin <= line.size() && fields_.size() < most_fields;) {
        const size_t end = std::min(line.find(delimiter_, begin), line.size());
        fields_.push_back(Value::BytesOrNull(line.substr(begin, end - begin)));
        begin = end + 1;
      }
    }
  }

  char delimiter_;
  std::optional<uint32_t> position_;
  std::vector<Value> fields_;
};

ExprPtr LineCall(Exprs lines, char delimiter, std::optional<uint32_t> position) {
  const auto new_kernel = [=](const Expr& /*call*/, Context& /*context*/) {
    return std::make_unique<LineKernel>(delimiter, position);
  };
  const std::string name =
      !position ? "split" : (lines.size() == 1 ? "{}.$" : "$") + std::to_string(*position);
  return Expr::Call({name, new_kernel}, std::move(lines), {.type = position ? Type::kBytes : Type::kTuple});
}

class SpliceKernel final : public Kernel {
 public:
  explicit SpliceKernel(std::vector<bool> open) : open_(std::move(open)) {}

  void Run(const Batch& parts, Value* out, Arena& arena) override {
    for (size_t row = 0; row < parts.rows; ++row) {
      packed_.clear();
      for (size_t i = 0; i < open_.size(); ++i) {
        const Value part = parts.columns[i][row];
        if (open_[i] && part.type() == Type::kTuple) {
          packed_ += part.bytes();
        } else {
          AppendPacked(packed_, part);
        }
      }
      out[row] = Value::OfBytes(Type::kTuple, arena.Copy(packed_));
    }
  }

 private:
  std::vector<bool> open_;
  std::string packed_;
};

void SkipFields(const Batch& arguments, Value* out, Arena& /*arena*/) {
  for (size_t row = 0; row < arguments.rows; ++row) {
    const std::string_view packed = arguments.columns[0][row].bytes();
    const char* at = packed.data();
    const char* const end = at + packed.size();
    for (int64_t left = arguments.columns[1][row].integer(); left > 0 && at != end; --left) Unpack(at);
    out[row] = Value::OfBytes(Type::kTuple, {at, end});
  }
}

class BagKernel final : public Kernel {
 public:
  BagKernel(Context& context, bool of_fields)
      : bag_(context.spill(), context.settings().inline_bag_bytes), of_fields_(of_fields) {}

  void Run(const Batch& arguments, Value* out, Arena& arena) override {
    for (size_t row = 0; row < arguments.rows; ++row) {
      const Value value = arguments.columns[0][row];
      if (of_fields_) {
        for (const Value field : PackedValues(value.bytes())) Add(field);
      } else if (value.type() != Type::kBag) {
        Add(value);
      }
      out[row] = value.type() == Type::kBag ? value : bag_.Finish(arena);
    }
  }

 private:
  void Add(Value item) {
    packed_.clear();
    if (item.type() != Type::kTuple) AppendPacked(packed_, item);
    bag_.Add(item.type() == Type::kTuple ? item.bytes() : packed_);
  }

  BagBuilder bag_;
  bool of_fields_;
  std::string packed_;
};

ExprPtr BagCall(std::string name, const ExprPtr& value, bool of_fields) {
  const auto new_kernel = [of_fields](const Expr& /*call*/, Context& context) {
    return std::make_unique<BagKernel>(context, of_fields);
  };
  return Expr::Call({std::move(name), new_kernel}, {value},
                    {.name = value->field().name, .type = Type::kBag});
}

}  // namespace

ExprPtr SplitLines(Exprs lines, char delimiter) {
  return LineCall(std::move(lines), delimiter, std::nullopt);
}

ExprPtr FieldOfLines(Exprs lines, char delimiter, uint32_t position) {
  return LineCall(std::move(lines), delimiter, position);
}

ExprPtr Spliced(const std::vector<Part>& parts) {
  Exprs values;
  std::vector<bool> open;
  for (const Part& part : parts) {
    values.push_back(part.value);
    open.push_back(part.open);
  }
  const auto new_kernel = [open](const Expr& /*call*/, Context& /*context*/) {
    return std::make_unique<SpliceKernel>(open);
  };
  return Expr::Call({"row", new_kernel}, std::move(values), {.type = Type::kTuple});
}

ExprPtr FieldsFrom(const ExprPtr& tuple, uint32_t first) {
  if (first == 0) return tuple;
  return PlainCall("{}.(${} ..)", SkipFields, {tuple, Expr::Constant(Value::Long(first))},
                   {.type = Type::kTuple});
}

ExprPtr BagOfFields(const ExprPtr& tuple) { return BagCall("TOBAG({}.*)", Renamed(tuple, ""), true); }
ExprPtr AsBag(const ExprPtr& value) { return BagCall("(bag){}", value, false); }

}  // namespace tenon::pig
