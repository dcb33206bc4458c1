#include "cli/report.h"

#include "cli/console.h"

namespace pixmoor::cli {

Json to_json(const DeviceInfo& info) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"id", info.id},
          {"name", info.name},
          {"gpu", info.is_gpu},
          {"memory_bytes", info.memory_bytes},
          {"driver", or_null(info.driver)},
          {"usable", info.problem.empty()},
          {"problem", or_null(info.problem)},
          {"advice", or_null(info.advice)}};
}

Json to_json(const PlacedPhoto& photo, Model model) {
  Json image{{"path", photo.name},
             {"lens", name_of(photo.lens)},
             {"centre_offset", photo.centre_offset},
             {"distortion", photo.distortion},
             {"odd_distortion", photo.odd_distortion},
             {"circle_radius_px", photo.circle_radius_px}};
  image.update(model == Model::flat ? Json{{"homography", photo.homography}}
                                    : Json{{"focal_px", photo.focal_px}, {"rotation", photo.rotation}});
  return image;
}

void write_report(const CommonFlags& common, const Device& device, std::span<const StageTime> timings,
                  const Json& result) {
  write_report(common, device.info(), device.counters(), device.memory_usage(), timings, result);
}

void write_report(const CommonFlags& common, const DeviceInfo& device, const Counters& counters,
                  const MemoryUsage& memory, std::span<const StageTime> timings, const Json& result) {
  if (common.report.empty()) return;
  constexpr int format_version = 1;
  Json report{{"version", format_version},
              {"pixmoor", PIXMOOR_VERSION},
              {"device", device.id},
              {"timings_ms", Json::object()},
              {"transfers",
               {{"to_device_bytes", counters.to_device_bytes},
                {"to_host_bytes", counters.to_host_bytes},
                {"host_waits", counters.host_waits}}},
              {"peak_device_bytes", memory.peak_bytes},
              {"guarded_blocks", counters.guarded_blocks},
              {"warnings", Json::array()}};
  for (const auto& [code, message] : warnings_so_far())
    report["warnings"].push_back({{"code", code}, {"message", message}});
  for (const StageTime& time : timings) report["timings_ms"][time.stage] = time.milliseconds;
  report.update(result);
  // File names need not be UTF-8, but JSON must.
  const std::string text = report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  write_or_print(common.report, text);
}

}  // namespace pixmoor::cli
