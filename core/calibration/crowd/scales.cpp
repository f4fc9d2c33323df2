#include "core/calibration/crowd/scales.hpp"

#include "core/support/statistics.hpp"

namespace crowdcal::crowd {

Line line_of(const Fit& fit, std::uint32_t node, Line start, Line scale) {
  const double gain = start.gain * std::exp(fit.parameters()[Problem::gain_of(node)]) / scale.gain;
  return {start.offset + start.gain * fit.parameters()[Problem::offset_of(node)] - gain * scale.offset, gain};
}

std::vector<std::optional<Line>> settle_scales(const Fit& fit, std::span<const Verdict> verdicts,
                                               const QuantitySettings& settings) {
  const Model& model = fit.model();
  const Links& links = fit.network().all_links;
  std::vector<bool> tied(verdicts.size());
  std::vector<Moments> relative(verdicts.size());  // Of offsets and gains over y.
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    if (verdicts[index].feels_reference) tied[links.group[index]] = true;
    if (verdicts[index].status != Status::kRelative) continue;
    const Line line = line_of(fit, model.instruments[index].latest(), model.start.instruments[index], {});
    relative[links.group[index]].add(line.offset, line.gain);
  }
  const Line wanted = datasheet_line(settings);
  std::vector<std::optional<Line>> scales(verdicts.size());
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    const Moments& mean = relative[links.group[index]];
    if (tied[links.group[index]] || verdicts[index].status == Status::kReference) {
      scales[index] = model.start.frame;
    } else if (mean.weight() > 0) {
      scales[index] = Line{wanted.to_true(mean.mean_x()), mean.mean_y() / wanted.gain};
    }
  }
  return scales;
}

}  // namespace crowdcal::crowd
