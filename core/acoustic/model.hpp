#pragma once

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "core/data/basics.hpp"
#include "core/support/random.hpp"

// The solver's own types. Times are distances, and the unit of distance is about the array's radius.
namespace crowdcal::acoustic {

using Eigen::Matrix3d;
using Eigen::Matrix4d;
using Eigen::Vector3d;
using Eigen::Vector4d;

struct Entry {
  std::size_t microphone = 0;
  double path = 0;
  double weight = 1;
};

// Entries grouped by event. An event or a microphone that is left out keeps its index and has no entries.
struct Problem {
  int dimensions = 3;
  bool free_clocks = false;
  std::size_t microphones = 0;
  double least_noise = 1e-9;  // What rounding the times alone would cause.
  std::vector<bool> pinned;   // Microphones whose positions are held.
  std::vector<Entry> entries;
  std::vector<std::size_t> starts = {0};

  std::size_t events() const { return starts.size() - 1; }
  std::span<const Entry> heard(std::size_t event) const {
    return std::span(entries).subspan(starts[event], starts[event + 1] - starts[event]);
  }
  void end_event() { starts.push_back(entries.size()); }
  std::vector<std::size_t> counts() const;  // Entries of each microphone.
  std::vector<std::size_t> active() const;  // The microphones that have any.

  // A copy with the entries for which keep(event, entry) holds.
  Problem filtered(const auto& keep) const {
    Problem kept{dimensions, free_clocks, microphones, least_noise, pinned};
    for (std::size_t event = 0; event < events(); ++event) {
      for (const Entry& entry : heard(event)) {
        if (keep(event, entry)) kept.entries.push_back(entry);
      }
      kept.end_event();
    }
    return kept;
  }
};

// A source at v / w, where (v, w) is a unit vector and w >= 0. Less a constant, its distance from x is
//   (|v - w x| - 1) / w = (w (|x|^2 - 1) - 2 v.x) / (|v - w x| + 1).
// The right side is smooth at w = 0, where it is the plane wave -v.x. So one form serves for a clap in the middle
// of the array and for thunder, and a fit can move a source from one to the other in a few steps.
struct Source {
  Vector3d v = Vector3d::UnitX();
  double w = 0;
  double offset = 0;

  static Source at(const Vector3d& position);
  double path_to(const Vector3d& x) const {
    if (w == 0) return offset - v.dot(x);
    return offset + (w * (x.squaredNorm() - 1) - 2 * v.dot(x)) / ((v - w * x).norm() + 1);
  }
  Vector3d direction_from(const Vector3d& x) const { return (v - w * x).normalized(); }
};

using Microphones = std::vector<Vector4d>;  // Each is a position and a clock offset.

inline double residual(const Entry& entry, const Source& source, const Vector4d& microphone) {
  return entry.path - source.path_to(microphone.head<3>()) - microphone[3];
}

// What a fit may change of each source.
enum class Freedom { kOffset, kDirection, kPosition };

// A residual's derivatives by its microphone, and by its source's offset, two turns and nearness.
struct Slope {
  double residual = 0;
  Vector4d microphone;
  Vector4d source;
};

// Local coordinates around one source. Those that are not free have zero derivatives.
class Chart {
 public:
  Chart(const Source& source, int dimensions, Freedom freedom);

  Slope slope(const Entry& entry, const Vector4d& microphone) const {
    const Vector3d x = microphone.head<3>();
    Vector3d toward = source_.v;
    Vector3d by_v = -x;
    double distance = -toward.dot(x);
    double by_w = 0;
    if (is_curved_) {
      toward -= source_.w * x;
      const double length = toward.norm() + 1e-100;
      const double shrink = 1 / (length + 1);
      toward *= 1 / length;
      distance = (source_.w * (x.squaredNorm() - 1) + 2 * distance) * shrink;
      by_v = (-2 * x - distance * toward) * shrink;
      by_w = (x.squaredNorm() - 1 + distance * x.dot(toward)) * shrink;
    }
    return {entry.path - source_.offset - distance - microphone[3],
            {-toward.x(), -toward.y(), -toward.z(), 1},
            {1, across_.dot(by_v), up_.dot(by_v), inward_.dot(by_v) + inward_w_ * by_w}};
  }
  Source moved(const Vector4d& step) const;  // It stops at w = 0.

 private:
  Source source_;
  bool is_curved_;
  Vector3d across_ = Vector3d::Zero();
  Vector3d up_ = Vector3d::Zero();
  Vector3d inward_ = Vector3d::Zero();
  double inward_w_ = 0;
};

// Cauchy's loss: squares for residuals well below the scale. An infinite scale is least squares.
struct Loss {
  double scale = kInfinity;

  double cost(double square) const {
    return scale == kInfinity ? square : scale * scale * std::log1p(square / (scale * scale));
  }
  double weight(double square) const { return 1 / (1 + square * (1 / (scale * scale))); }
  bool is_outlier(const Entry& entry, double miss) const { return entry.weight * miss * miss > scale * scale; }
};

struct Fit {
  Microphones microphones;
  std::vector<Source> sources;
  Freedom freedom = Freedom::kDirection;
  Loss loss;

  bool is_near() const { return freedom == Freedom::kPosition; }
  Vector3d position(std::size_t microphone) const { return microphones[microphone].head<3>(); }
  std::vector<Vector3d> positions(std::span<const std::size_t> chosen) const;
};

// Calls visit(event, entry, residual) for every entry.
void for_each_residual(const Problem& problem, const Fit& fit, const auto& visit) {
  for (std::size_t event = 0; event < problem.events(); ++event) {
    for (const Entry& entry : problem.heard(event)) {
      visit(event, entry, residual(entry, fit.sources[event], fit.microphones[entry.microphone]));
    }
  }
}

double cost(std::span<const Entry> heard, const Source& source, const Microphones& microphones, Loss loss);
double cost(const Problem& problem, const Fit& fit, Loss loss);

std::size_t source_unknowns(const Problem& problem, Freedom freedom);
std::size_t microphone_unknowns(const Problem& problem);
// Entries less unknowns: how many checks the data hold.
double redundancy(const Problem& problem, Freedom freedom);

Vector3d random_point(int dimensions, Random& random);  // At a mean square distance of 1.
Fit random_start(const Problem& problem, Random& random);

}  // namespace crowdcal::acoustic
