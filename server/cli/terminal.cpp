#include "server/cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";

bool is_terminal() { return isatty(STDERR_FILENO) != 0; }

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// In terminal columns, as fmt counts them when it pads.
std::size_t width_of(const std::string& text) {
  const std::size_t padded = fmt::formatted_size("{:{}}", text, text.size() + 1);
  return text.size() + 1 - (padded - text.size());
}

}  // namespace

TextTable::TextTable(const std::vector<Heading>& headings) : rows_(1) {
  for (const Heading& heading : headings) {
    aligns_.push_back(heading.align);
    rows_[0].push_back(printable(heading.text));
  }
}

void TextTable::add_row(const std::vector<std::string>& cells) {
  std::vector<std::string>& row = rows_.emplace_back(aligns_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) row.at(column) = printable(cells[column]);
}

std::string TextTable::text(std::string_view indent) const {
  std::vector<std::size_t> widths(aligns_.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (std::size_t row = 1; row < rows_.size(); ++row)
      widths[column] = std::max(widths[column], width_of(rows_[row][column]));
    if (widths[column] > 0 || rows_.size() == 1) widths[column] = std::max(widths[column], width_of(rows_[0][column]));
  }
  std::string out;
  for (const std::vector<std::string>& row : rows_) {
    out += indent;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      out += (aligns_[column] == Align::kLeft ? row[column] + padding : padding + row[column]) + "  ";
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

std::string rounded(double value, int digits) {
  if (std::isnan(value)) return "";
  const double size = value == 0 ? 0 : std::floor(std::log10(std::abs(value)));
  if (size < -5 || size > 9) return fmt::format("{:.{}g}", value, digits);
  return fmt::format("{:.{}f}", value, std::max(0, digits - 1 - static_cast<int>(size)));
}

std::string counted(std::size_t count, std::string_view noun) {
  const bool unchanged = count == 1 || noun.ends_with('s');
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, unchanged ? "" : "s");
}

void tell(std::string_view message) {
  write_error(fmt::format("{}{}\n", is_terminal() ? kWipeLine : "", printable(message)));
}

void warn(std::string_view message) { tell(fmt::format("warning: {}", message)); }

Progress::Progress() : on_terminal_(is_terminal()) {}

Progress::~Progress() {
  if (on_terminal_) write_error(kWipeLine);
}

void Progress::show(std::string_view stage, double share) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  std::string bar;
  if (!std::isnan(share)) {
    share = std::clamp(share, 0.0, 1.0);
    bar = fmt::format("[{:<20}] {:3.0f}% ", std::string(static_cast<std::size_t>(20 * share), '#'), 100 * share);
  }
  // Cut so that it stays on one line of a narrow terminal.
  write_error(fmt::format("{}{}{:.50}", kWipeLine, bar, printable(stage)));
}

}  // namespace crowdcal
