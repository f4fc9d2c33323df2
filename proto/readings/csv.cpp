#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/support/parallel.hpp"
#include "proto/readings/builder.hpp"
#include "proto/readings/csv_layout.hpp"
#include "proto/readings/merge.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::size_t kPartBytes = 2 << 20;  // Its rows are still in the processor's cache when they are joined.

class RowReader {
 public:
  RowReader(const CsvLayout& layout, const DecodeOptions& options)
      : layout_(layout), builder_(options, &layout.options), time_(builder_.field("time")) {
    fields_.reserve(layout.uses.size());
    for (const CsvLayout::Use& use : layout.uses) {
      BatchBuilder::Field field = builder_.field(use.name);
      field.numeric = use.numeric;
      field.decimal = use.decimal;
      fields_.emplace_back(use.column, std::move(field));
      if (fields_.back().second.kind == FieldKind::kValue) first_value_ = std::min(first_value_, use.column);
    }
    if (layout.parameter) first_value_ = layout.value.column;
  }

  DecodeResult read(CsvRows& row, std::size_t expected_rows) && {
    builder_.reserve(expected_rows);
    while (row.next()) {
      if (is_remark(row)) continue;
      builder_.begin_row(row.line());
      if (row.size() != layout_.table.header.size()) check_width(row);
      builder_.take(time_, layout_.time_text(row, joined_time_));
      for (const auto& [column, field] : fields_) builder_.take(field, row[column]);
      if (layout_.parameter) take_parameter(row);
      if (!builder_.end_row()) break;
    }
    if (row.fault()) return std::unexpected(DecodeFailure{"the CSV is malformed: " + row.fault()->message});
    return std::move(builder_).finish();
  }

 private:
  // A comment, or the header again where files were joined.
  bool is_remark(const CsvRows& row) const {
    const std::string_view time = row[layout_.time];
    if (!time.empty() && is_digit(time[0])) return false;
    return row[0].starts_with('#') ? !row.has_text_from(1) || layout_.time == 0 || row.size() <= layout_.time
                                   : time == layout_.table.header[layout_.time];
  }

  // Spreadsheets drop and add empty cells at the end of a row, and those do no harm.
  void check_width(const CsvRows& row) {
    const std::size_t width = layout_.table.header.size();
    const CsvOptions& options = layout_.options;
    if (row.has_text_from(width) && options.header.empty()) {
      builder_.reject("", fmt::format("the row has {} fields but the header has {}: quote fields that hold \"{}\" or, "
                                      "if the header is wrong, pass {}",
                                      row.size(), width,
                                      layout_.table.delimiter == '\t' ? "tab" : std::string(1, layout_.table.delimiter),
                                      options.spell("header", "NAMES")));
    } else if (row.size() < width && row.size() <= std::min(first_value_, width - 1)) {
      builder_.reject("", fmt::format("the row ends after {} of the header's {} fields", row.size(), width));
    }
  }

  void take_parameter(const CsvRows& row) {
    const std::string_view parameter = row[*layout_.parameter];
    if (parameter.empty()) return builder_.reject("parameter", "the row does not say what it measures");
    const std::string_view name = layout_.renamed(parameter);
    if (name.empty()) return;
    BatchBuilder::Field& field = builder_.field(name);
    if (field.kind != FieldKind::kValue) return builder_.reject("parameter", in_quotes(name) + " cannot name a value");
    field.numeric = true;
    field.decimal = layout_.value.decimal;
    builder_.take(field, row[layout_.value.column]);
  }

  const CsvLayout& layout_;
  BatchBuilder builder_;
  BatchBuilder::Field time_;
  std::vector<std::pair<std::size_t, BatchBuilder::Field>> fields_;
  std::size_t first_value_ = SIZE_MAX;
  std::string joined_time_;
};

// A little more than the rows in that many bytes, judging by the first.
std::size_t rows_in(std::size_t bytes, std::string_view body, const DecodeLimits& limits) {
  const std::string_view top = body.substr(0, 1 << 14);
  const double row_bytes = std::max(16.0, static_cast<double>(top.size()) / (std::ranges::count(top, '\n') + 1));
  return std::min(limits.rows, static_cast<std::size_t>(1.2 * static_cast<double>(bytes) / row_bytes) + 1);
}

// Cuts the body at line breaks. If one is inside a quoted field, the part before it fails, and so does this.
std::optional<Decoded> read_in_parts(const CsvLayout& layout, const DecodeOptions& options) {
  struct Part {
    std::string_view text;
    std::optional<Decoded> decoded;
    std::size_t lines = 0;
  };
  const std::string_view body = layout.table.body;
  std::vector<Part> parts;
  for (std::string_view rest = body; !rest.empty(); rest.remove_prefix(parts.back().text.size())) {
    parts.push_back({rest.substr(0, std::min(rest.find('\n', kPartBytes), rest.size()) + 1)});
  }

  DecodedParts joined(options.limits, rows_in(body.size(), body, options.limits));
  std::size_t parts_joined = 0;
  std::size_t line = layout.table.body_line;
  std::mutex joining;
  std::atomic<bool> failed = false;
  parallel_for(parts.size(), options.threads, [&](std::size_t index) {
    if (failed) return;
    const std::string_view text = parts[index].text;
    CsvRows rows(text, layout.table.delimiter, 0);
    DecodeResult decoded = RowReader(layout, options).read(rows, rows_in(text.size(), text, options.limits));
    if (!decoded) return failed.store(true);
    const std::scoped_lock lock(joining);
    parts[index] = {text, *std::move(decoded), rows.next_line()};
    for (; parts_joined < parts.size() && parts[parts_joined].decoded; line += parts[parts_joined++].lines) {
      joined.add(*std::move(parts[parts_joined].decoded), line);
    }
  });
  if (failed) return std::nullopt;

  Decoded whole = std::move(joined).finish();
  const std::size_t names = whole.batch.rows.columns.size();
  const bool fits = whole.accepted() + whole.rejected() <= options.limits.rows && names <= options.limits.value_names &&
                    names * whole.accepted() <= options.limits.cells;
  return fits ? std::optional(std::move(whole)) : std::nullopt;
}

DecodeResult read_rows(const CsvLayout& layout, const DecodeOptions& options) {
  const std::string_view body = layout.table.body;
  if (options.threads > 1 && body.size() > kPartBytes) {
    if (std::optional<Decoded> whole = read_in_parts(layout, options)) return *std::move(whole);
  }
  CsvRows rows = layout.table.rows();
  return RowReader(layout, options).read(rows, rows_in(body.size(), body, options.limits));
}

}  // namespace

DecodeResult decode_csv(std::string_view body, const DecodeOptions& options, const CsvOptions& csv) {
  const Result<CsvLayout> layout = find_layout(body, options, csv);
  if (!layout) return std::unexpected(DecodeFailure{layout.error().message});
  DecodeResult decoded = read_rows(*layout, options);
  if (decoded) decoded->notes.insert(decoded->notes.begin(), layout->notes.begin(), layout->notes.end());
  return decoded;
}

}  // namespace crowdcal
