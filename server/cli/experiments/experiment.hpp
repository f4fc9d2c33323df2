#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "core/support/parallel.hpp"

namespace crowdcal {

// How many random draws an experiment makes, and on how many threads.
struct Draws {
  double share = 1;  // Of the experiment's own number.
  unsigned threads = 1;

  // The results of draw(0), draw(1) and so on. A draw seeds itself from its number, so threads change nothing.
  template <class Draw>
  auto run(std::size_t count, const Draw& draw) const {
    std::vector<std::invoke_result_t<Draw, std::size_t>> results(std::max(1LL, std::llround(share * count)));
    static_assert(!std::is_same_v<decltype(results), std::vector<bool>>, "threads cannot share a vector of bits");
    parallel_for(results.size(), threads, [&](std::size_t index) { results[index] = draw(index); });
    return results;
  }
};

struct Experiment {
  std::string name;  // It writes NAME.csv.
  std::string title;
  std::string (*run)(const Draws&);  // Returns the CSV.
};

// One list for each paper, joined in reproduce.cpp.
std::vector<Experiment> array_experiments();
std::vector<Experiment> dust_experiments();

}  // namespace crowdcal
