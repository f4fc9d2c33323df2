#include "core/acoustic/model.hpp"

#include <gtest/gtest.h>

#include "core/acoustic/algebra.hpp"

namespace crowdcal::acoustic {
namespace {

TEST(Source, PathsDifferAsDistancesDo) {
  Random random(1);
  for (const double range : {0.0, 0.1, 3.0, 1e4}) {
    const Vector3d place = range * random_point(3, random);
    const Vector3d one = random_point(3, random);
    const Vector3d other = random_point(3, random);
    const Source source = Source::at(place);
    EXPECT_NEAR(source.path_to(one) - source.path_to(other), (place - one).norm() - (place - other).norm(), 1e-10);
  }
}

TEST(Chart, SlopesMatchFiniteDifferences) {
  constexpr double kStep = 1e-7;
  Random random(2);
  for (int draw = 0; draw < 20; ++draw) {
    const int dimensions = 2 + draw % 2;
    const Vector3d place = 2 * random_point(dimensions, random);
    const Source source = draw < 10 ? Source::at(place) : Source{place.normalized()};
    Vector4d microphone = Vector4d::Zero();
    microphone.head<3>() = random_point(dimensions, random);
    const Chart chart(source, dimensions, Freedom::kPosition);
    const Slope slope = chart.slope({}, microphone);
    EXPECT_NEAR(slope.residual, residual({}, source, microphone), 1e-14);
    for (int axis = 0; axis < 4; ++axis) {
      const Vector4d step = kStep * Vector4d::Unit(axis);
      EXPECT_NEAR((slope.residual - residual({}, source, microphone + step)) / kStep, slope.microphone[axis], 1e-5);
      EXPECT_NEAR((slope.residual - residual({}, chart.moved(step), microphone)) / kStep, slope.source[axis], 1e-5);
    }
  }
}

TEST(LeastOnSphere, IsNeverBeatenByRandomDirections) {
  Random random(3);
  for (int draw = 0; draw < 60; ++draw) {
    const int dimensions = 2 + draw % 2;
    Matrix3d m = Matrix3d::Zero();
    Vector3d b = Vector3d::Zero();
    // With few points M is singular and b has no part along its null axis, which is the hard case.
    for (int point = 0; point < draw % 5; ++point) {
      const Vector3d x = random_point(dimensions, random);
      m += x * x.transpose();
      b += random.normal(0, 0.5) * x;
    }
    const auto value = [&](const Vector3d& u) { return u.dot(m * u) - 2 * b.dot(u); };
    const Vector3d best = least_on_sphere(m, b, dimensions);
    ASSERT_NEAR(best.norm(), 1, 1e-12);
    for (int other = 0; other < 200; ++other)
      ASSERT_LE(value(best), value(random_point(dimensions, random).normalized()) + 1e-7);
  }
}

}  // namespace
}  // namespace crowdcal::acoustic
