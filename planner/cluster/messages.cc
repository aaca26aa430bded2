#include "planner/cluster/messages.h"

#include "exec/expr/unfit_value.h"
#include "planner/physical/plan_serializers.h"

namespace tenon::plan::cluster {
namespace {

struct Failure {
  std::string where;
  std::string text;  // the rest of the report
  std::optional<UnfitValue::Details> unfit;
};

template <typename Message>
std::string BytesOfMessage(const Message& message) {
  std::string bytes;
  Serialize(message, bytes);
  return bytes;
}

}  // namespace

std::string WriteProgram(const Program& program) { return BytesOfMessage(program); }
Program ReadProgram(std::string_view bytes) { return Deserialize<Program>(bytes); }

std::string WriteReport(const TaskReport& report) { return BytesOfMessage(report); }
TaskReport ReadReport(std::string_view bytes) { return Deserialize<TaskReport>(bytes); }

std::string WriteFailure(const Error& error) {
  const size_t lead_bytes = Error("").At(error.where()).Report().size() - 1;
  Failure failure{error.where(), error.Report().substr(lead_bytes)};
  failure.text.pop_back();
  if (const auto* unfit = dynamic_cast<const UnfitValue*>(&error)) failure.unfit = unfit->details();
  return BytesOfMessage(failure);
}

void ThrowFailure(std::string_view bytes) {
  const auto failure = Deserialize<Failure>(bytes);
  Error error = Error("{}", failure.text).At(failure.where);
  if (failure.unfit) throw UnfitValue(std::move(error), *failure.unfit);
  throw std::move(error);
}

}  // namespace tenon::plan::cluster
