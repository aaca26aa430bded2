#include "planner/logical/sort.h"

#include <fmt/core.h>

#include "planner/logical/narrowing.h"
#include "planner/logical/pick.h"
#include "planner/physical/lowering.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

class SortNode final : public Node {
 public:
  // It gives the `columns` of its input, which need not include the key's.
  SortNode(const NodePtr& from, KeySpec key, std::vector<uint32_t> columns)
      : Node(Pick(from, columns)->schema(), {from}), key_(std::move(key)), columns_(std::move(columns)) {}

  const KeySpec& key() const { return key_; }

  std::string Describe() const override {
    std::string parts;
    for (const KeyPart& part : key_) {
      parts +=
          fmt::format("{}{}{}", parts.empty() ? "" : ", ", Printable(input()->schema()[part.column].name),
                      part.descending ? " descending" : "");
    }
    return "sort by " + parts;
  }

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override {
    return std::make_shared<SortNode>(inputs[0], key_, columns_);
  }

  Narrowed Narrow(const Needs& needs) const override {
    TENON_CHECK(columns_.size() == input()->schema().size());
    KeySpec key = key_;
    const Narrowed narrowed = NarrowWithKey(input(), needs, key);
    Kept kept = KeepNeeded(narrowed, needs);
    return {std::make_shared<SortNode>(narrowed.node, std::move(key), std::move(kept.columns)),
            std::move(kept.slots)};
  }

  bool ordered() const override { return true; }
  Holding holding() const override { return Holding::kThenEmits; }

  SourcePtr Lower(Lowering& lowering) const override {
    return ReadInOrder(lowering.context(),
                       lowering.LowerSorted(input(), key_, columns_, lowering.share_bytes()));
  }

 private:
  KeySpec key_;
  std::vector<uint32_t> columns_;
};

}  // namespace

NodePtr Sort(NodePtr input, KeySpec key) {
  return std::make_shared<SortNode>(input, std::move(key), FirstColumns(input->schema().size()));
}

const KeySpec* AsSort(const Node& node) {
  const auto* sort = dynamic_cast<const SortNode*>(&node);
  return sort == nullptr ? nullptr : &sort->key();
}

}  // namespace tenon::plan
