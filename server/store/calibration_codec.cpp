#include "server/store/calibration_codec.hpp"

#include "proto/stored.hpp"
#include "server/store/bytes.hpp"

namespace crowdcal {

std::string encode_calibration(const Calibration& calibration) {
  std::string bytes = pack_calibration(calibration);
  seal(bytes);
  return bytes;
}

Calibration decode_calibration(std::string_view bytes) {
  Result<Calibration> calibration = unpack_calibration(unseal(bytes));
  if (!calibration) throw DamagedData();
  return *std::move(calibration);
}

}  // namespace crowdcal
