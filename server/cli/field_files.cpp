#include "server/cli/field_files.hpp"

#include <algorithm>

#include "core/field/atlas.hpp"
#include "proto/dictionary.hpp"
#include "proto/field.hpp"
#include "proto/text/text.hpp"
#include "server/cli/command.hpp"
#include "server/cli/terminal.hpp"

namespace crowdcal {

void load_dictionary(const std::string& path, bool writes_field, std::span<QuantitySettings> quantities) {
  const auto dictionary = std::make_shared<const Dictionary>(or_stop(decode_dictionary(InputFile(path).text()), path));
  for (QuantitySettings& quantity : quantities) quantity.dictionary = dictionary;
  if (!writes_field && std::ranges::none_of(quantities, needs_dictionary, &QuantitySettings::method)) {
    warn("the dictionary is not used: only spin-cal, spain-cal and --field take one");
  }
}

FieldFile::FieldFile(const std::string& path)
    : format_(folded(path).ends_with("json") ? ExportFormat::kGeoJson : ExportFormat::kCsv), file_(path) {}

void FieldFile::write(const ReadingSource& source, std::span<const Sensor> sensors,
                      std::span<const QuantitySettings> quantities, std::span<const Outcome> outcomes) {
  constexpr std::size_t kPieceBytes = 1 << 18;
  FieldWriter writer(format_);
  std::string text;
  writer.begin(text);
  for (std::size_t index = 0; index < quantities.size(); ++index) {
    FieldReader reader(source, sensors, outcomes[index].calibrations, quantities[index]);
    while (const std::optional<FieldScene> scene = reader.next()) {
      writer.write(text, quantities[index], *scene);
      if (text.size() < kPieceBytes) continue;
      file_.write(text);
      text.clear();
    }
  }
  writer.end(text);
  file_.write(text);
  file_.finish();
}

}  // namespace crowdcal
