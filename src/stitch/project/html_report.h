#pragma once

#include <nlohmann/json_fwd.hpp>

#include "stitch/composition.h"

namespace pixmoor {

/// Fills report_page.html with one block of JSON. The page puts names into it only as text.
class HtmlReport {
 public:
  HtmlReport(const Project& project, const std::vector<StageTime>& timings, const DeviceInfo& device);

  /// `scale` is the preview's size over the panorama's.
  void add(const Panorama& panorama, const Composition& plan, const Image& preview, double scale);
  std::string text() const;

 private:
  std::shared_ptr<nlohmann::json> data_;
};

}  // namespace pixmoor
