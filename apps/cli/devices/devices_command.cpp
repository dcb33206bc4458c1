#include <fmt/format.h>

#include "cli/console.h"
#include "cli/outputs.h"
#include "cli/report.h"

namespace pixmoor::cli {

void run_devices(const CommonFlags& common) {
  claim_outputs(common);
  StageTimer stages;
  stages.begin("list", 0);
  Json list = Json::array();
  for (const DeviceInfo& info : list_devices()) {
    const bool usable = info.problem.empty();
    const bool in_software = !info.is_gpu && info.api != Api::cpu;
    if (usable) {
      say("{:<10}{}, {:.1f} GiB{}\n", info.id, info.name, static_cast<double>(info.memory_bytes) / (1 << 30),
          in_software ? " (software: used only when named)" : "");
    } else {
      say("{:<10}{}{}unavailable: {}\n", info.id, info.name, info.name.empty() ? "" : ", ", info.problem);
    }
    list.push_back(to_json(info));
  }
  const Device chosen = Device::open(common.device);
  say("Commands will use {}.\n", chosen.info().id);
  write_report(common, chosen, stages.finish(), {{"devices", list}});
}

}  // namespace pixmoor::cli
