#include "exec/table/text_scan.h"

#include <algorithm>

#include "storage/text/block_reader.h"

namespace tenon {

Demand PushRows(RowParser& parser, const TextRows& rows, Worker& worker, Sink out) {
  if (rows.begin >= rows.end) return Demand::kMore;
  parser.Start(rows);
  for (Batch batch = parser.Next(); batch.rows > 0; batch = parser.Next()) {
    worker.CheckCancelled();
    if (out(worker, batch) == Demand::kEnough) return Demand::kEnough;
  }
  return Demand::kMore;
}

TextScan::TextScan(Context& context, const TextInput& input, ScanSpec spec, std::atomic<bool>& scanned)
    : context_(context), input_(input), spec_(std::move(spec)), scanned_(scanned) {
  context.progress().input_total += input.source_bytes.value_or(0);
  if (!input.source_bytes) context.progress().open_ended = true;
}

Demand TextScan::Produce(Sink out) {
  return ProduceText([&](Worker& worker, const std::shared_ptr<const TextPart>& /*part*/, RowParser& parser,
                         const TextRows& rows) { return PushRows(parser, rows, worker, out); },
                     1);
}

Demand TextScan::ProduceText(Take take, size_t passes) {
  struct Lane {
    TextBlock block;
    std::shared_ptr<const TextPart> parsed_part;
    std::optional<RowParser> parser;
  };
  const Settings& settings = context_.settings();
  reports_ = !scanned_.exchange(true);
  BlockReader reader(input_, BlockBytes(), settings.max_row_bytes);
  PerWorker<Lane> lanes(context_.executor());
  const auto claim = [&](Worker& worker) { return reader.Claim(lanes[worker].block); };
  return context_.executor().Run(claim, [&](Worker& worker) {
    Lane& lane = lanes[worker];
    reader.Read(lane.block, [&](size_t row_bytes) {
      context_.NoteLargeRow(row_bytes);
      worker.AwaitTurn();
    });
    if (context_.SpillCrowdsCache()) lane.block.EvictEarlierText();
    if (lane.parsed_part != lane.block.part) {
      lane.parser.emplace(input_, *lane.block.part, spec_, settings.BatchRows(spec_.columns.size()),
                          settings.max_row_bytes, Rejecter(worker));
      lane.parsed_part = lane.block.part;
    }
    Demand demand = take(worker, lane.parsed_part, *lane.parser, lane.block.rows[0]);
    if (demand == Demand::kMore) demand = take(worker, lane.parsed_part, *lane.parser, lane.block.rows[1]);
    lane.block.DropSeam();
    context_.progress().input_done += lane.block.source_bytes / passes;
    Report("empty row(s) skipped", lane.parser->TakeBlankRows());
    Report("short row(s) padded", lane.parser->TakePaddedRows());
    return demand;
  });
}

// A small file is cut finer, since a join may make much work of it.
size_t TextScan::BlockBytes() const {
  constexpr size_t kLeastBytes = 64 * kKiB;
  const Settings& settings = context_.settings();
  const uint64_t even = input_.text_bytes.value_or(UINT64_MAX) / (16 * settings.threads);
  return std::min<uint64_t>(settings.text_block_bytes, std::max<uint64_t>(even, kLeastBytes));
}

RowParser::Reject TextScan::Rejecter(Worker& worker) {
  if (!input_.reject) return nullptr;
  return [this, &worker](const RejectedRow& row) {
    if (!reports_) return;
    worker.AwaitTurn();
    input_.reject(row);
    Report("row(s) rejected", 1, fmt::format("line {}: {}", row.line, row.reason));
  };
}

void TextScan::Report(std::string_view event, uint64_t count, std::string_view example) {
  if (reports_) context_.tally().Add(input_.name, event, count, example);
}

}  // namespace tenon
