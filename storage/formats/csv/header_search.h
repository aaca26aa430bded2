#pragma once

// Finds a file's header and its delimiter, in the text at its start.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "storage/formats/csv/text_head.h"

namespace tenon {

inline constexpr size_t kHeaderSearchRows = 50;

// How one candidate delimiter splits a line and the rows below it.
struct Reading {
  TextHead::Row row;
  TextHead::Style below_style = {};
  std::vector<TextHead::RowShape> below = {};
  std::optional<char> rival = {};  // a delimiter that reads it just as well
  bool may_be_remark = false;      // It starts with '#', and the line below could as well be the header.

  size_t RowsAlike() const;
  bool IsTable() const { return row.filled() > 1 && 2 * RowsAlike() >= below.size(); }

  // Ranks the readings. All readings with one column rank the same, whatever the rows below look like.
  // Otherwise a delimiter could be picked only because it hides a ragged row.
  std::tuple<bool, double, bool> Merit() const;
};

class HeaderSearch {
 public:
  // `delimiters` are those to try, the likeliest first. `options` must outlive the search.
  HeaderSearch(const ReadOptions& options, std::string delimiters, std::string extension);

  // Whether the key has names, which the header must hold.
  bool by_names() const { return !names_.empty(); }

  // Finds the header or, if there is none, the first row of data. Nothing if there is no row.
  std::optional<Reading> FindFirstRow(TextHead& head) const;

  // The best way to split the line at `at`. With `by_names`, only those count under which it holds the names.
  std::optional<Reading> BestReading(TextHead& head, size_t at, bool by_names) const;

  // The first line that is not blank, and the next one after that at `at`; npos if there is none.
  size_t FirstRow(TextHead& head) const;
  size_t RowAfter(TextHead& head, size_t at) const;

  bool HoldsNames(const TextHead::Row& row) const;

  // Whether quotes enclose values in a file that starts with `first`.
  bool HasQuoting(const TextHead::Row& first) const;

 private:
  std::optional<Reading> FindByNames(TextHead& head, size_t at, const std::vector<size_t>& remarks) const;
  std::optional<Reading> HeaderAmongRemarks(TextHead& head, const std::vector<size_t>& remarks,
                                            size_t next) const;
  TextHead::Row SplitFirstRow(TextHead& head, size_t at, char delimiter) const;

  const ReadOptions& options_;
  std::string delimiters_;
  std::string blank_bytes_;  // A line of these and spaces is blank.
  std::string extension_;
  std::vector<std::string> names_;  // the LooseName of each of the key's names
};

}  // namespace tenon
