#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "proto/api/tokens.hpp"
#include "server/store/campaign.hpp"
#include "server/store/data_folder.hpp"
#include "server/store/secrets.hpp"
#include "server/store/writer.hpp"

namespace crowdcal {

struct StoreLimits {
  std::size_t queued_bytes = 128 << 20;   // Of uploads that wait for their commit.
  std::size_t backlog_bytes = 256 << 20;  // Of a campaign's uploads that wait for a merge.
  std::size_t value_names = 256;          // That the admin and gateways give a campaign, beside its settings' own.
  std::size_t sensors = 100'000;          // In a campaign, beyond which an upload makes no more.
  std::size_t rows_a_day = 1'000'000;     // Of one sensor, by the readings' times. From 4,000 up.

  // For a sensor's own token, which must not be able to crowd out the others.
  std::size_t own_value_names = 32;
  std::size_t own_cells = 4'000'000;  // Rows times names in one upload, which then cannot fill a queue by itself.
  std::size_t own_unmerged_rows = 250'000;
  std::size_t own_rows_sent_a_day = 2'000'000;
};

using TokenIndex = std::map<Digest, std::shared_ptr<const Token>>;

// The database, and its mirror in memory. The files beside this one each keep some of its tables.
class Store {
 public:
  // Throws if the folder is in use, or holds a database that this version cannot read.
  explicit Store(const std::filesystem::path& folder, const StoreLimits& limits = {});

  std::shared_ptr<Campaign> find_campaign(std::string_view name);
  std::vector<std::shared_ptr<Campaign>> campaigns();
  // Returns whether the campaign is new.
  bool put_campaign(const std::string& name, const Settings& settings);
  void delete_campaign(const Campaign& campaign);
  // Gives up to 32 MiB of free pages back to the file system, if they are a good part of the file.
  void release_free_pages();
  // Overwrites deleted content, which until then lives on in the log and in the database file's old pages. If a long
  // reader such as a backup is in the way, it returns false and stays due.
  bool purge();
  void purge_soon() { is_purge_due_ = true; }
  bool is_purge_due() const { return is_purge_due_; }
  // Makes a write that leaves nothing behind, to learn whether the disk takes writes again. Throws if it does not.
  void probe_disk();

  // One short read transaction. A long one would keep the log from being reused, so copy out and then work.
  void read(const std::function<void(Database&)>& work);
  Writer& writer() { return writer_; }
  Guarded<TokenIndex>& tokens() { return tokens_; }
  std::atomic<std::size_t>& queued_bytes() { return queued_bytes_; }
  std::atomic<std::size_t>& damaged_reads() { return damaged_reads_; }
  const DataFolder& folder() const { return folder_; }
  const StoreLimits& limits() const { return limits_; }

 private:
  Database open_and_load();

  DataFolder folder_;
  StoreLimits limits_;
  Guarded<std::map<std::string, std::shared_ptr<Campaign>, std::less<>>> campaigns_;
  Guarded<TokenIndex> tokens_;
  std::atomic<std::size_t> queued_bytes_ = 0;
  std::atomic<std::size_t> damaged_reads_ = 0;
  std::atomic<bool> is_purge_due_ = true;  // A crash may have come between an erasure and its purge.
  Writer writer_;
  // After the writer, so that they close before it, and it can fold the log into the database as the last one out.
  Guarded<std::vector<Database>> idle_readers_;
};

// Counts a change that calls for a new run. Add one to the state's `edits` once it is committed.
void count_edit(Database& db, const Campaign& campaign);

// Settings as the database holds them. Throws if they cannot be read.
Settings stored_settings(std::string_view text);

}  // namespace crowdcal
