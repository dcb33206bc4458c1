#include <fmt/format.h>

#include "cli/outputs.h"
#include "cli/progress.h"

namespace pixmoor::cli {

void run_demo(const CommonFlags& common, const std::string& folder) {
  const std::filesystem::path root(folder);
  make_folder(root / "views");
  StitchFlags flags;
  flags.output = (root / "panorama.jpg").string();
  Progress progress(common.quiet);
  progress.show("render", 0);
  const std::vector<Image> photos = sample_photos();
  progress.clear();
  Outputs outputs{.derived = {flags.output}};
  for (std::size_t i = 0; i < photos.size(); ++i)
    flags.inputs.push_back(
        outputs.derived.emplace_back(root / "views" / fmt::format("view-{}.jpg", i + 1)).string());
  claim_outputs(common, {}, outputs);
  for (std::size_t i = 0; i < photos.size(); ++i) write_image(flags.inputs[i], photos[i]);
  OutputBatch::commit();  // The photos must be in place before the stitch reads them.
  run_stitch(common, flags);
}

}  // namespace pixmoor::cli
