#pragma once

#include "planner/logical/node.h"

namespace tenon::plan {

class Scan final : public Node {
 public:
  // All columns.
  explicit Scan(const TablePtr& table);
  Scan(TablePtr table, ScanSpec spec);

  const TablePtr& table() const { return table_; }
  const ScanSpec& spec() const { return spec_; }

  std::string Describe() const override;
  NodePtr WithInputs(std::vector<NodePtr> inputs) const override;
  Narrowed Narrow(const Needs& needs) const override;
  std::optional<Estimate> estimate() const override;
  SourcePtr Lower(Lowering& lowering) const override;

 private:
  TablePtr table_;
  ScanSpec spec_;
};

}  // namespace tenon::plan
