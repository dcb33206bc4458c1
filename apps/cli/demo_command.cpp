#include <fmt/core.h>

#include "outputs.h"
#include "progress.h"
#include "synthetic/scene.h"

namespace pixmoor::cli {

void run_demo(const CommonFlags& common, const std::string& folder) {
  const std::filesystem::path root(folder);
  make_folder(root / "views");
  require_report(common);
  StitchFlags flags;
  flags.output = root / "panorama.jpg";
  {
    Progress progress(common.quiet);
    progress.show("render", 0);
    const Image scene = paint_scene(4096);
    for (const Camera& camera : sweep({800, 600, 650}, 9, 40)) {
      const std::size_t index = flags.inputs.size();
      flags.inputs.push_back(root / "views" / fmt::format("view-{}.jpg", index + 1));
      const double exposure = 0.92 + 0.08 * std::sin(1.7 * static_cast<double>(index));
      write_image(flags.inputs.back(), render_view(scene, camera, exposure));
    }
  }
  run_stitch(common, flags);
}

}  // namespace pixmoor::cli
