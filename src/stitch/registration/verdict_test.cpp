#include "stitch/registration/verdict.h"

#include "testing/devices.h"
#include "testing/hints.h"
#include "testing/matches.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

class Verdict : public ::testing::Test {
 protected:
  std::vector<ViewHints> previews_from(const std::vector<Camera>& cameras) const {
    return hints_from([&](Vector3 ray) { return colour_towards(sphere, ray).y; }, cameras, 140);
  }

  static void judge(const Alignment& alignment, const AlignmentProblem& problem,
                    const std::vector<ViewHints>& hints) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < problem.priors.size(); ++i) names.push_back("p" + std::to_string(i));
    judge_alignment(alignment, problem, pointers_to(hints), names);
  }

  Image sphere = paint_scene(1024);
  CaughtWarnings warnings;
};

TEST_F(Verdict, SaysNothingOfRightCameras) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 6, 22);
  const std::vector<TwoViewGeometry> geometries = geometries_among(truth);
  judge(align(truth, geometries), problem_of(truth, geometries), previews_from(truth));
  EXPECT_THAT(warnings.messages, ::testing::IsEmpty());
}

TEST_F(Verdict, NamesAnOverlapThatOnlyThePicturesContradict) {
  // The last photo's one pair is false. Its error is small, but it puts the photo on top of the first.
  const std::vector<Camera> truth = sweep({800, 600, 650}, 6, 40);
  std::vector<TwoViewGeometry> geometries = geometries_among({truth.begin(), truth.end() - 1});
  Camera misplaced = truth[5];
  misplaced.pose = rotation_from(-5, 0, 0);
  geometries.push_back(geometry_between(1, 5, truth[1], misplaced));
  const Alignment found = align(truth, geometries);
  ASSERT_LT(found.rms_px, 0.5);
  judge(found, problem_of(truth, geometries), previews_from(truth));
  EXPECT_THAT(warnings.messages, ::testing::Contains(::testing::StartsWith("p0 and p5: they disagree")));
  EXPECT_THAT(warnings.messages, ::testing::Each(::testing::HasSubstr("p5")));
}

TEST_F(Verdict, RefusesAModelThatCannotFitAndSaysWhy) {
  const std::vector<Camera> truth = sweep({900, 600, 330, 0, {}, Lens::fisheye}, 6, 60);
  const std::vector<TwoViewGeometry> geometries = geometries_among(truth);
  AlignmentProblem problem = problem_of(truth, geometries);
  const auto attempt = [&] { judge(align_cameras(problem), problem, previews_from(truth)); };
  problem.model = Model::flat;
  EXPECT_THAT(attempt, throws<NoAnswerError>("the scene may not be flat"));
  problem.model = Model::automatic;
  problem.lens = Lens::rectilinear;
  EXPECT_THAT(attempt, throws<NoAnswerError>("the lens may not be rectilinear"));
}

TEST_F(Verdict, WarnsOfAWedge) {
  std::vector<Camera> wedge;
  for (int i = 0; i < 8; ++i) {
    const double scale = std::pow(1.1, i);
    wedge.push_back(flat_camera(0, 0));
    wedge[i].pose = with_determinant_one({{scale, 0, 5 * scale, 0, scale, 0, 0, 0, 1}});
  }
  const std::vector<TwoViewGeometry> geometries = geometries_among(wedge);
  judge(align(wedge, geometries), problem_of(wedge, geometries), {});
  EXPECT_THAT(warnings.messages,
              ::testing::ElementsAre(::testing::StartsWith("p7 is shown at 1.9 times the scale of p0")));
}

}  // namespace
}  // namespace pixmoor::testing
