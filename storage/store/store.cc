#include "storage/store/store.h"

#include "storage/base/words.h"
#include "storage/store/layout.h"
#include "storage/store/snapshot.h"
#include "storage/store/store_writer.h"

namespace tenon {
namespace {

Error NoSuchRelation(const std::string& folder, std::string_view name,
                     const std::vector<Relation>& relations) {
  std::vector<std::string> names;
  for (const Relation& relation : relations) names.push_back(relation.name);
  Error error = Error("no relation @{} in the store", Printable(name)).At(folder);
  if (const auto nearest = NearestName(name, names))
    return std::move(error).Help("did you mean @{}?", *nearest);
  if (!names.empty()) return std::move(error).Help("`tenon list` shows what it holds");
  return std::move(error).Help(
      "it holds none: add one with `tenon load`, or name another store with --store");
}

}  // namespace

RelationStore::RelationStore(std::string folder, std::function<void(std::string_view)> on_wait)
    : folder_(std::move(folder)), on_wait_(std::move(on_wait)) {}

bool RelationStore::Exists() const { return Gate::Enter({folder_}, Gate::Side::kReader).has_value(); }

std::vector<Relation> RelationStore::List() const {
  const StoreSubject subject{folder_};
  const auto gate = Gate::Enter(subject, Gate::Side::kReader);
  if (!gate) return {};
  const Database database(DataPath(folder_), Database::Access::kRead, subject);
  return Catalog(database).List();
}

std::optional<Relation> RelationStore::Find(std::string_view name) const {
  const StoreSubject subject{folder_, Printable(name, SIZE_MAX)};
  const auto gate = Gate::Enter(subject, Gate::Side::kReader);
  if (!gate) return std::nullopt;
  const Database database(DataPath(folder_), Database::Access::kRead, subject);
  return Catalog(database).Find(name);
}

Relation RelationStore::Get(std::string_view name) const {
  std::optional<Relation> relation = Find(name);
  if (!relation) throw NoSuchRelation(folder_, name, List());
  return std::move(*relation);
}

std::shared_ptr<const Snapshot> RelationStore::TryRead(std::string_view name) const {
  // Held throughout, so that no commit comes between finding the relation and opening its files.
  const auto gate = Gate::Enter({folder_, Printable(name, SIZE_MAX)}, Gate::Side::kReader);
  std::optional<Relation> relation = gate ? Find(name) : std::nullopt;
  return relation ? std::make_shared<const Snapshot>(folder_, std::move(*relation)) : nullptr;
}

std::shared_ptr<const Snapshot> RelationStore::Read(std::string_view name) const {
  std::shared_ptr<const Snapshot> snapshot = TryRead(name);
  if (snapshot == nullptr) throw NoSuchRelation(folder_, name, List());
  return snapshot;
}

std::shared_ptr<StoreWriter> RelationStore::Write() {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<StoreWriter> writer = writer_.lock();
  if (writer == nullptr) writer_ = writer = std::make_shared<StoreWriter>(folder_, on_wait_);
  return writer;
}

}  // namespace tenon
