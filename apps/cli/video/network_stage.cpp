#include "cli/video/network_stage.h"

#include "cli/console.h"
#include "cli/opening.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

NetworkOptions options_of(const NetworkFlags& flags) {
  NetworkOptions options{.bgr = flags.bgr, .provider = flags.provider, .every_frame = flags.every_frame};
  if (flags.size.size() == 2) options.input_size = {flags.size[0], flags.size[1]};
  if (flags.mean.size() == 3) std::ranges::copy(flags.mean, options.input_mean.begin());
  if (flags.deviation.size() == 3) std::ranges::copy(flags.deviation, options.input_deviation.begin());
  return options;
}

}  // namespace

NetworkRun::NetworkRun(const Device& device, const NetworkFlags& flags, VideoOptions& options)
    : flags_(flags) {
  if (flags.model.empty() && flags.output.empty()) return;
  if (flags.model.empty() || flags.output.empty())
    throw InputError("--network and --network-output each need the name of a file");
  const bool is_printed = names_standard_output(flags.output);
  if (is_printed) yield_standard_output();
  const bool is_read_at_once = is_printed || is_special(flags.output);

  NetworkOptions chosen = options_of(flags);
  chosen.on_result = [log = log_.emplace(flags.output), is_read_at_once](const NetworkResult& result) {
    if (is_read_at_once) forbid_second_run();  // Its reader would get the same frames twice.
    log.write(result);
  };
  options.stage = stage_.emplace(device, flags.model, std::move(chosen));
}

void NetworkRun::finish() {
  if (!stage_) return;
  std::exception_ptr failure;
  try {
    stage_->finish();
  } catch (const std::exception&) {
    if (stage_->completed() == 0) throw;
    failure = std::current_exception();
  }
  log_->finish();
  OutputBatch::commit();
  if (failure) std::rethrow_exception(failure);
}

Json NetworkRun::reported(Json report) const {
  if (!stage_) return report;
  say("{}: {} results, {} frames skipped, by the {} provider\n", flags_.output, stage_->completed(),
      stage_->skipped(), stage_->provider());
  report["network"] = {{"model", flags_.model},
                       {"output", flags_.output},
                       {"provider", stage_->provider()},
                       {"width", stage_->input_size().width},
                       {"height", stage_->input_size().height},
                       {"results", stage_->completed()},
                       {"skipped", stage_->skipped()}};
  return report;
}

}  // namespace pixmoor::cli
