#include "proto/report/plots.hpp"

#include <gmock/gmock.h>

namespace crowdcal {
namespace {

using testing::HasSubstr;

// An interval cut off at the edge of the plot would look surer than it is.
TEST(EstimatePlot, HasAnAxisThatHoldsEveryInterval) {
  const std::string plot = estimate_plot({{1, 4}, {2, kMissing}}, 0, "Offset");
  EXPECT_THAT(plot, HasSubstr(">-10</text>"));
  EXPECT_THAT(plot, HasSubstr(">10</text>"));
}

}  // namespace
}  // namespace crowdcal
