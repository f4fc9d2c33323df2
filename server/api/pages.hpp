#pragma once

#include <cstdint>
#include <memory>
#include <semaphore>
#include <string>
#include <tuple>
#include <vector>

#include "proto/api/review.hpp"
#include "server/api/call.hpp"

namespace crowdcal {

// Who met whom, by a campaign's sensors in the order of their names.
struct Review {
  std::vector<Calibration> calibrations;
  std::vector<SensorEncounters> encounters;
};

// What the pages need of a server beside its store.
struct Pages {
  // Throws, with a message for the operator, unless the base map's URL is empty or a template of tiles.
  explicit Pages(BaseMap tiles);

  // Making a review bins every reading, so the last one is kept until a run or an edit outdates it.
  struct LastReview {
    // The campaign, the quantity, the run, and the campaign's counts of edits and of sensors.
    std::tuple<std::int64_t, std::string, std::int64_t, std::int64_t, std::size_t> key;
    std::shared_ptr<const Review> review;
  };

  BaseMap base_map;
  std::string policy;  // The pages' Content-Security-Policy.
  Guarded<LastReview> last_review;
  // Requests that wait for a review hold workers, which uploads need too.
  std::counting_semaphore<> review_places{2};
};

// pages.cpp
Answer get_page(Call& call);
Answer get_asset(Call& call);
Answer get_base_map(Call& call);

// review.cpp
Answer get_peers(Call& call);
Answer get_network(Call& call);
Answer get_map(Call& call);
Answer get_report(Call& call);

// publication.cpp
Answer put_publication(Call& call);
Answer get_publication(Call& call);
Answer delete_publication(Call& call);
Answer get_participation(Call& call);
Answer put_shown_alone(Call& call);
Answer delete_shown_alone(Call& call);
Answer get_public(Call& call);
Answer get_public_cells(Call& call);

}  // namespace crowdcal
