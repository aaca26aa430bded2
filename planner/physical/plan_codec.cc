#include "planner/physical/plan_codec.h"

#include "planner/physical/plan_serializers.h"

namespace tenon::plan {

std::string WritePlan(const physical::Plan& plan) {
  std::string bytes;
  Serialize(plan, bytes);
  return bytes;
}

physical::Plan ReadPlan(std::string_view bytes) { return Deserialize<physical::Plan>(bytes); }

}  // namespace tenon::plan
