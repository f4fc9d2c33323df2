#include "proto/answers.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace crowdcal {
namespace {

Receipt receipt_of(const std::string& accepted) {
  return read_receipt(R"({"rejected": 0, "errors": [], "accepted": )" + accepted + "}");
}

TEST(Answers, ACountIsAWholeNumberThatFits) {
  EXPECT_EQ(receipt_of("7").accepted, 7);
  for (const char* wrong : {"-1", "2.5", "1e30", "-92233720368547758089"}) {
    EXPECT_THROW(receipt_of(wrong), std::runtime_error) << wrong;
  }
}

}  // namespace
}  // namespace crowdcal
