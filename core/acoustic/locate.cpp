#include "core/acoustic/locate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/acoustic/clocks.hpp"
#include "core/acoustic/describe.hpp"
#include "core/acoustic/published.hpp"

namespace crowdcal {
namespace acoustic {
namespace {

// Why the method cannot run on this pattern of entries, or null.
const char* obstacle(const Problem& problem, ArrayMethod method) {
  if (method == ArrayMethod::kSvd && !is_complete(problem)) {
    return "the svd method needs every microphone to have heard every sound; the default method does not";
  }
  if (method == ArrayMethod::kAlternating && !complete_column(problem)) {
    return "the alternating method needs a microphone that heard every sound; the default method does not";
  }
  return nullptr;
}

Solution solve(Problem& problem, ArrayMethod method, const RunOptions& run) {
  switch (method) {
    case ArrayMethod::kKrekovic:
      return with_rivals(problem, fit_krekovic(problem, run.stop));
    case ArrayMethod::kAlternating:
      return with_rivals(problem, fit_alternating(problem, *complete_column(problem), run.stop));
    case ArrayMethod::kSvd:
      return {fit_svd(problem)};
    case ArrayMethod::kAuto:
      break;
  }
  return search(problem, run);
}

Result<Survey> checked_survey(std::span<const Arrival> arrivals, const ArraySettings& settings) {
  if (std::optional<Failure> failure = check(settings)) return std::unexpected(*failure);
  return survey_of(arrivals, settings);
}

std::vector<Anchor> anchors_of(const Survey& survey, const Anchors& known) {
  std::vector<Anchor> anchors;
  for (std::size_t n = 0; n < survey.microphone_names.size(); ++n) {
    const auto found = known.find(survey.microphone_names[n]);
    if (found != known.end()) anchors.push_back({n, Vector3d(found->second.data()) / survey.unit_m});
  }
  return anchors;
}

// Anchors that could not be pinned still set the frame. It is then uncertain by their own errors and their misfit,
// and more so the farther a microphone is from them.
void add_frame_errors(const Problem& problem, const Fit& fit, const Frame& frame, const std::vector<Anchor>& anchors,
                      std::vector<double>& errors) {
  if (std::ranges::count(problem.pinned, true) > 0 || frame.anchors.radius() == 0) return;
  double slack = frame.misfit;
  for (const Anchor& anchor : anchors) slack = std::max(slack, errors[anchor.microphone]);
  for (const std::size_t n : problem.active()) {
    double square = 1;
    for (int axis = 3 - problem.dimensions + frame.open_axes; axis < 3; ++axis) {
      const double along = frame.anchors.axes.col(axis).dot(fit.position(n) - frame.anchors.centre);
      square += std::pow(along / frame.anchors.extents[axis], 2) / anchors.size();
    }
    errors[n] = std::hypot(errors[n], slack * std::sqrt(square));
  }
}

void place_with_errors(const Survey& survey, const Problem& problem, const Fit& fit, const std::vector<Anchor>& anchors,
                       Precision precision, Geometry& geometry) {
  const Frame frame = frame_of(problem, fit, anchors);
  place(survey, problem, fit, frame.motion, precision.noise, geometry);
  add_frame_errors(problem, fit, frame, anchors, precision.errors);
  for (const std::size_t n : problem.active()) geometry.microphones[n].error_m = precision.errors[n] * survey.unit_m;

  if (frame.misfit > 0.02) {
    geometry.warnings.push_back(
        fmt::format("the anchors are {:.3g} m from where the sounds put them, and {} is the "
                    "farthest; check their positions and the speed of sound",
                    frame.misfit * survey.unit_m, survey.microphone_names[frame.worst]));
  }
  if (!anchors.empty() && frame.open_axes > 0) {
    geometry.warnings.push_back(fmt::format(
        "the anchors leave the array's {} open, so it is chosen by convention; {} anchors that are not {} would fix it",
        frame.open_axes == 1 ? "mirror image" : "rotation", problem.dimensions + 1,
        problem.dimensions == 2 ? "on one line" : "in one plane"));
  }
  if (is_flat(problem, fit, precision.noise)) {
    geometry.warnings.emplace_back("the array is flat, so each sound may have come from either side of it");
  }
}

// An anchor's position is known, whatever it heard.
void restore_anchors(const Anchors& anchors, Geometry& geometry) {
  for (const auto& [name, position] : anchors) {
    const auto found = std::ranges::find(geometry.microphones, name, &LocatedMicrophone::name);
    if (found == geometry.microphones.end()) {
      geometry.warnings.push_back(fmt::format("the anchor {} has no arrivals", name));
      continue;
    }
    if (!found->position)
      geometry.warnings.push_back(fmt::format("the anchor {} is not used: {}", name, found->reason));
    found->position = position;
    found->reason.clear();
    found->error_m = 0;
    found->is_anchor = true;
  }
}

// One try at the arrivals, with one kind of clocks.
struct Attempt {
  Survey survey;
  std::vector<Anchor> anchors;
  Problem problem;
  Reasons reasons;
  Solution solution;
};

Attempt attempt(Survey survey, const ArraySettings& settings, const RunOptions& run) {
  Attempt tried{.anchors = anchors_of(survey, settings.anchors),
                .problem = survey.problem,
                .reasons = Reasons(survey.problem.microphones)};
  tried.survey = std::move(survey);
  prune(tried.problem, tried.reasons, tried.anchors);
  if (const char* reason = obstacle(tried.problem, settings.method)) refuse_all(tried.problem, tried.reasons, reason);
  if (!tried.problem.entries.empty()) tried.solution = solve(tried.problem, settings.method, run);
  return tried;
}

// The try with free clocks, if the times contradict the shared one. If they only cast doubt on it, that try becomes
// a rival, which widens the errors.
std::optional<Attempt> with_offsets(std::span<const Arrival> arrivals, ArraySettings settings, Attempt& shared,
                                    const RunOptions& run) {
  if (settings.method != ArrayMethod::kAuto || settings.clocks == Clocks::kFree) return std::nullopt;
  if (shared.problem.entries.empty() || run.stop.stop_requested()) return std::nullopt;
  if (!hints_at_offsets(shared.problem, shared.solution.fit)) return std::nullopt;
  settings.clocks = Clocks::kFree;
  Attempt free = attempt(survey_of(arrivals, settings).value(), settings, run);
  if (free.problem.entries.empty() || run.stop.stop_requested()) return std::nullopt;

  // Sounds from one side all curve alike, which a far-field fit would take for offsets.
  const Fit& best_shared = shared.solution.if_near ? *shared.solution.if_near : shared.solution.fit;
  const Offsets offsets =
      judge_offsets({shared.survey, shared.problem, best_shared}, {free.survey, free.problem, free.solution.fit});
  if (offsets == Offsets::kShown) return free;
  if (offsets == Offsets::kPossible && free.problem.active() == shared.problem.active()) {
    for (Vector4d& microphone : shared.solution.rivals.emplace_back(free.solution.fit.microphones)) {
      microphone *= free.survey.unit_m / shared.survey.unit_m;
    }
  }
  return std::nullopt;
}

// Places the microphones that pass vetting. Those that do not lose their entries.
Geometry conclude(Attempt& tried, const RunOptions& run) {
  auto& [survey, anchors, problem, reasons, solution] = tried;
  Precision precision;
  if (!problem.entries.empty() && !run.stop.stop_requested()) {
    pin_anchors(problem, solution, anchors);
    precision = vet(problem, solution, reasons, anchors, run.stop);
  }
  Geometry geometry = unplaced(survey, reasons);
  if (!problem.entries.empty() && !run.stop.stop_requested()) {
    place_with_errors(survey, problem, solution.fit, anchors, precision, geometry);
  }
  return geometry;
}

}  // namespace
}  // namespace acoustic

using namespace acoustic;

std::optional<Failure> check(const ArraySettings& settings) {
  if (settings.dimensions != 2 && settings.dimensions != 3) return Failure{"dimensions must be 2 or 3"};
  if (!(settings.speed_m_per_s >= 1 && settings.speed_m_per_s <= 1e9)) {
    return Failure{"the speed must be from 1 to 1e9 metres a second"};
  }
  if (settings.clocks == Clocks::kFree && settings.method != ArrayMethod::kAuto) {
    return Failure{"free clocks need the method auto: the published methods take one clock for all microphones"};
  }
  for (const auto& [name, position] : settings.anchors) {
    if (!std::ranges::all_of(position, [](double metres) { return std::abs(metres) <= 1e8; })) {
      return Failure{fmt::format("the anchor {} must have coordinates within 1e8 metres", name)};
    }
    if (settings.dimensions == 2 && position[2] != 0) {
      return Failure{fmt::format("the anchor {} has a height, but the array has 2 dimensions", name)};
    }
  }
  return std::nullopt;
}

Result<Geometry> locate(std::span<const Arrival> arrivals, const ArraySettings& settings, const RunOptions& run) {
  Result<Survey> checked = checked_survey(arrivals, settings);
  if (!checked) return std::unexpected(checked.error());
  Attempt as_told = attempt(std::move(*checked), settings, run);
  std::optional<Attempt> freed = with_offsets(arrivals, settings, as_told, run);
  Geometry geometry = conclude(as_told, run);
  if (freed) {
    Geometry corrected = conclude(*freed, run);
    corrected.warnings.push_back(offsets_warning(corrected));
    // If neither places anything, the fault is not known to lie with the clocks.
    if (!freed->problem.entries.empty() || !as_told.problem.entries.empty()) geometry = std::move(corrected);
  }
  if (run.stop.stop_requested()) return std::unexpected(Failure{"the run was stopped"});

  restore_anchors(settings.anchors, geometry);
  if (as_told.survey.replaced > 0) {
    geometry.warnings.push_back(fmt::format(
        "{} of the arrivals gave way to a later row with the same event and microphone", as_told.survey.replaced));
  }
  return geometry;
}

Result<Geometry> fit_unchecked(std::span<const Arrival> arrivals, const ArraySettings& settings) {
  const Result<Survey> survey = checked_survey(arrivals, settings);
  if (!survey) return std::unexpected(survey.error());
  Problem problem = survey->problem;
  if (std::ssize(problem.active()) <= problem.dimensions)
    return std::unexpected(Failure{"there are too few microphones"});
  if (const char* reason = obstacle(problem, settings.method)) return std::unexpected(Failure{reason});
  const Fit fit = solve(problem, settings.method, {}).fit;
  Geometry geometry = unplaced(*survey, Reasons(problem.microphones));
  place(*survey, problem, fit, {}, kMissing, geometry);
  return geometry;
}

bool is_usable_mask(std::span<const Arrival> arrivals, ArrayMethod method) {
  const Result<Survey> survey = survey_of(arrivals, {});
  if (!survey || arrivals.empty() || obstacle(survey->problem, method) != nullptr) return false;
  Problem problem = survey->problem;
  for (std::size_t event = 0; event < problem.events(); ++event) {
    if (problem.heard(event).size() < 2) return false;
  }
  if (method != ArrayMethod::kAlternating) return std::ranges::max(groups_of(problem)) == 0;
  // The complete column is spent on the emission times, so the others must be connected without it.
  const std::size_t column = *complete_column(problem);
  std::vector<std::size_t> groups =
      groups_of(problem.filtered([&](std::size_t, const Entry& entry) { return entry.microphone != column; }));
  groups.erase(groups.begin() + column);
  return std::ranges::min(groups) == std::ranges::max(groups);
}

}  // namespace crowdcal
