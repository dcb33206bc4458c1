#include <fmt/format.h>

#include "cli/console.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/system.h"
#include "cli/video/network_stage.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

bool shows_a_bar(const CommonFlags& common) { return !common.quiet && is_terminal(stderr); }

bool is_from_files_to_file(const VideoFlags& flags) {
  return std::ranges::all_of(flags.inputs, is_file) && !is_url(flags.output) &&
         !names_standard_output(flags.output) && !is_special(flags.output);
}

VideoJob job_of(const CommonFlags& common, const VideoFlags& flags) {
  std::vector<std::filesystem::path> inputs(flags.inputs.begin(), flags.inputs.end());
  inputs.emplace_back(flags.rig);
  inputs.emplace_back(flags.lenses);
  inputs.emplace_back(flags.network.model);
  claim_outputs(common, inputs, {{is_url(flags.output) ? "" : flags.output, flags.network.output}});

  VideoJob job{
      {.locations = flags.inputs, .realtime = flags.realtime, .software_decoding = flags.software_decoding},
      flags.options,
      flags.calibration,
      flags.moments};
  job.options.tolerance = flags.tolerance_ms / 1000;
  for (const double offset : flags.offsets_ms) job.feeds.offsets.push_back(offset / 1000);
  if (!flags.lenses.empty()) job.lenses = Rig::load(flags.lenses).photos;
  job.feeds.masks = flags.masks;
  job.feeds.sync = flags.sync;
  job.feeds.start = flags.start;
  if (flags.stall_ms) job.feeds.stall_timeout = *flags.stall_ms / 1000;
  for (const std::string& option : flags.input_options) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) throw InputError("--input-option: expected KEY=VALUE");
    job.feeds.demuxer_options.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
  return job;
}

Json to_json(const VideoSummary& summary, const std::string& output) {
  Json cameras = Json::array();
  Json offsets = Json::array();
  for (const CameraSummary& camera : summary.cameras) {
    offsets.push_back(std::round(camera.offset * 1e6) / 1000);
    cameras.push_back({{"path", camera.name},
                       {"decoder", camera.decoder},
                       {"stalls", camera.stalls},
                       {"ended_early", camera.ended_early},
                       {"drift_ppm", camera.drift * 1e6}});
  }
  return {{"output", output},
          {"width", summary.format.width},
          {"height", summary.format.height},
          {"bit_depth", summary.format.pixels == PixelFormat::i420_10 ? 10 : 8},
          {"encoder", summary.encoder},
          {"frames", summary.frames},
          {"dropped", summary.dropped},
          {"fps", summary.fps},
          {"latency_ms", {{"p50", summary.p50_ms}, {"p99", summary.p99_ms}, {"max", summary.max_ms}}},
          {"deadline_misses", summary.deadline_misses},
          {"allocations_after_warmup", summary.allocations_after_warmup},
          {"offsets_ms", offsets},
          {"synced_by", summary.synced_by},
          {"cameras", cameras}};
}

Json to_json(const Rig& rig, const std::string& output) {
  Json report{{"model", name_of(rig.model)},
              {"rms_px", rig.rms_px},
              {"images", Json::array()},
              {"overlaps", Json::array()},
              {"output", output}};
  for (const PlacedPhoto& photo : rig.photos) {
    Json& image = report["images"].emplace_back(cli::to_json(photo, rig.model));
    image.update({{"index", photo.index}, {"width", photo.width}, {"height", photo.height}});
  }
  for (const auto& [a, b, matches, rms_px] : rig.overlaps)
    report["overlaps"].push_back({{"a", a}, {"b", b}, {"matches", matches}, {"rms_px", rms_px}});
  return report;
}

}  // namespace

void run_video_calibrate(const CommonFlags& common, const VideoFlags& flags) {
  if (flags.output == "-") throw InputError("-o -: a rig goes to a file; --report - prints its cameras");
  const VideoJob job = job_of(common, flags);
  Progress progress(common.quiet);
  StageTimer stages([&](std::string_view stage, double done) { progress.show(stage, done); });
  stages.begin("start_device", 0);
  const Device device = open_device(common);
  const Rig rig = calibrate_videos(device, job, stages);
  rig.save(flags.output);
  progress.clear();
  say("{}: {} cameras, {}, error {:.2f} px, on {}\n", flags.output, rig.photos.size(), name_of(rig.model),
      rig.rms_px, device.info().id);
  write_report(common, device, stages.finish(), to_json(rig, flags.output));
}

void run_video_stitch(const CommonFlags& common, const VideoFlags& flags) {
  require_writable_video(flags.output);
  VideoJob job = job_of(common, flags);
  if (!flags.rig.empty()) job.rig = Rig::load(flags.rig);
  job.output = flags.output;
  job.bit_depth = flags.bit_depth;
  job.quality = flags.quality;
  if (flags.audio) job.audio_camera = *flags.audio - 1;
  job.duration = flags.duration;
  job.deadline_ms = flags.deadline_ms;
  if (names_standard_output(flags.output)) yield_standard_output();
  job.on_frame = [has_bar = shows_a_bar(common),
                  is_live = !is_from_files_to_file(flags)](std::uint64_t frames) {
    if (is_live) forbid_second_run();
    if (has_bar && frames % 10 == 0)
      std::fputs(fmt::format("\r{} frames; Ctrl-C ends the video\033[K", frames).c_str(), stderr);
  };

  Progress progress(common.quiet);
  StageTimer stages([&](std::string_view stage, double done) { progress.show(stage, done); });
  stages.begin("start_device", 0);
  const Device device = open_device(common);
  NetworkRun network(device, flags.network, job.options);
  const std::atomic<bool>& is_interrupted = catch_stop_requests();
  job.feeds.should_stop = [&] { return is_interrupted.load(); };
  VideoSummary summary;
  try {
    summary = stitch_videos(device, job, stages);
  } catch (const InputError&) {
    if (is_interrupted)
      throw NoAnswerError(fmt::format("{}: interrupted before the first frame", public_name(flags.output)));
    throw;
  }
  OutputBatch::commit();  // Keep the recording even if writing the report fails.
  network.finish();
  progress.clear();

  const std::string late = flags.deadline_ms > 0 ? fmt::format(", {} late", summary.deadline_misses) : "";
  say("{}: {}x{}, {}, {} frames, {} dropped{}, {:.1f} frames/s, latency {:.1f} ms (p99 {:.1f}), on {}\n",
      public_name(flags.output), summary.format.width, summary.format.height, summary.encoder, summary.frames,
      summary.dropped, late, summary.fps, summary.p50_ms, summary.p99_ms, device.info().id);
  write_report(common, device, stages.finish(),
               network.reported(to_json(summary, public_name(flags.output))));
}

}  // namespace pixmoor::cli
