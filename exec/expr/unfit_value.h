#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "exec/expr/expr.h"
#include "storage/base/error.h"

namespace tenon {

// An expression needed a number, a date or the like, and met text that is none. Rows do not carry their line
// numbers, so this tells whoever catches it what to look for in the input.
class UnfitValue : public Error {
 public:
  struct Details {
    std::string value;
    Type type;                       // that it did not fit
    std::optional<uint32_t> column;  // as numbered when the expression was built, if it read only one
  };

  UnfitValue(Error error, Details details)
      : Error(std::move(error)), details_(std::make_shared<const Details>(std::move(details))) {}

  const Details& details() const { return *details_; }

 private:
  std::shared_ptr<const Details> details_;
};

// A call whose kernel may use RefuseArgument. It takes the options and the positions of `spec` for that.
ExprPtr RefusingCall(CallSpec spec, Exprs arguments, Type result);

// What ParseDeclared gave as a cause, without its remedy, which is for a column that is being read.
std::string_view WithoutRemedy(std::string_view cause);

// Throws UnfitValue for `value`, which the call was given as `argument`. `cause` may be null.
[[noreturn]] void RefuseArgument(const CallSpec& spec, size_t argument, std::string_view value, Type type,
                                 const char* cause = nullptr);

}  // namespace tenon
