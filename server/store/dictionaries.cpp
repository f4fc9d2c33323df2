#include "server/store/dictionaries.hpp"

#include "proto/dictionary.hpp"

namespace crowdcal {
namespace {

// Replaces the quantity's dictionary, or removes it. Returns whether there was one.
bool replace(Store& store, Campaign& campaign, const std::string& quantity, const std::optional<std::string>& csv) {
  bool had_one = false;
  const auto apply = [&](Database& db) {
    had_one = db.execute("DELETE FROM dictionary WHERE campaign_id = ? AND quantity = ?", campaign.id, quantity) > 0;
    if (csv)
      db.execute("INSERT INTO dictionary (campaign_id, quantity, csv) VALUES (?, ?, ?)", campaign.id, quantity, *csv);
    if (csv || had_one) count_edit(db, campaign);
  };
  store.writer().write(apply, [&] { campaign.state.lock()->edits += csv || had_one ? 1 : 0; });
  return had_one;
}

}  // namespace

bool put_dictionary(Store& store, Campaign& campaign, const std::string& quantity, const Dictionary& dictionary) {
  return !replace(store, campaign, quantity, encode_dictionary(dictionary));
}

bool delete_dictionary(Store& store, Campaign& campaign, const std::string& quantity) {
  return replace(store, campaign, quantity, std::nullopt);
}

std::optional<std::string> load_dictionary_csv(Store& store, std::int64_t campaign_id, const std::string& quantity) {
  std::optional<std::string> csv;
  store.read([&](Database& db) {
    Query row = db.query("SELECT csv FROM dictionary WHERE campaign_id = ? AND quantity = ?", campaign_id, quantity);
    if (row.step()) csv = row.text(0);
  });
  return csv;
}

std::shared_ptr<const Dictionary> load_dictionary(Store& store, std::int64_t campaign_id, const std::string& quantity) {
  const std::optional<std::string> csv = load_dictionary_csv(store, campaign_id, quantity);
  if (!csv) return nullptr;
  Result<Dictionary, DecodeFailure> dictionary = decode_dictionary(*csv);
  if (!dictionary) throw StoreError("a dictionary is damaged: " + dictionary.error().message);
  return std::make_shared<const Dictionary>(*std::move(dictionary));
}

}  // namespace crowdcal
