#pragma once

#include <vector>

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

// The scan that gives `node`'s rows unchanged, if there is one, with `columns` renumbered to match.
const Scan* ScanUnder(const NodePtr& node, std::vector<uint32_t>& columns);

// What the store knows of `node`'s rows, if they are a stored relation's, in the order of `key`.
const StoredKey* StoredOn(const NodePtr& node, const KeySpec& key);

// Whether StoredOn will hold once `node` is narrowed, which takes away the projections that only rename.
bool WillBeReadAsStored(const NodePtr& node, KeySpec key);

}  // namespace tenon::plan
