#pragma once

#include <string>
#include <string_view>

namespace crowdcal {

// Whether a spreadsheet would run this text, or would once the apostrophes before it are gone.
bool looks_like_formula(std::string_view text);

// Writes one field of text, quoted if need be. An apostrophe goes before what looks like a formula.
void append_csv_text(std::string& out, std::string_view text);

}  // namespace crowdcal
