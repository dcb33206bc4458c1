// Fault injection: runs whole jobs on a device that fails at each of its calls in turn.
#include <future>

#include "base/file.h"
#include "pixmoor/dicom.h"
#include "pixmoor/video_files.h"
#include "runtime/state.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/dicom_writer.h"
#include "testing/faulty_device.h"
#include "testing/modules.h"
#include "testing/rigs.h"

namespace pixmoor::testing {
namespace {

using Job = std::function<Bytes(const Device&)>;

Bytes bytes_on_host(Stream& stream, const DeviceArray& array) {
  const Image image = to_host(stream, array);
  return {image.row(0), image.row(0) + image.pitch() * image.height()};
}

Job stitch_of(int width, int height) {
  const std::vector<Photo> photos =
      render_views(paint_scene(1536), sweep({width, height, 1.0 * width}, 3, 25));
  return [photos](const Device& device) {
    Stream stream(device);
    return bytes_on_host(stream, stitch(stream, photos).panoramas[0].image);
  };
}

Job video_run(const std::filesystem::path& folder) {
  const Image sphere = paint_scene(768);
  const std::vector<Camera> cameras = sweep({128, 96, 120}, 2, 30);
  VideoJob job{.feeds = {{(folder / "0.y4m").string(), (folder / "1.y4m").string()}},
               .rig = Rig{layout_of(cameras)}};
  job.output = (folder / "out.y4m").string();
  for (int i = 0; i < 2; ++i) write_y4m(job.feeds.locations[i], sphere, cameras[i], 4);
  return [job, folder](const Device& device) {
    write_file(job.output, "earlier");
    try {
      StageTimer stages;
      stitch_videos(device, job, stages);
    } catch (const Error&) {
      EXPECT_EQ(read_file(job.output).size(), 7U);
      std::filesystem::remove(folder / "out.partial.y4m");
      EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 3);
      throw;
    }
    return read_file(job.output);
  };
}

Job dicom_render(const std::filesystem::path& folder) {
  std::string lines =
      "00080060 CS CT\n0020000E UI 1.2\n00200037 DS 1\\0\\0\\0\\1\\0\n00280002 US 1\n00280004 CS "
      "MONOCHROME2\n"
      "00280010 US 24\n00280011 US 32\n00280030 DS 1\\1\n00280100 US 16\n00280101 US 16\n00280102 US 15\n"
      "00280103 US 0\n7FE00010 OB 1536\n";
  for (int z = 0; z < 6; ++z) lines += fmt::format("00080018 UI 1.{0}\n00200032 DS 0\\0\\{0}\nsave\n", z);
  write_dicom(folder, lines);
  return [series = find_dicom_series(folder).at(0)](const Device& device) {
    Stream stream(device);
    const Volume volume = load_volume(stream, series);
    const Plane plane = fit_plane(volume.layout(), {1, 2, 3}, 40, 30);
    const ValueWindow window{400, 300};
    const DeviceArray both(stream, {40, 60, 4});
    render_planes(stream, volume, std::array{plane}, {.window = window}, both.region(0, 0, 40, 30));
    RayCaster(stream, volume, transfer_ramp(window)).render(stream, plane, {}, both.region(0, 30, 40, 30));
    return bytes_on_host(stream, both);
  };
}

class Faulty : public DeviceTest {
 protected:
  /// Runs the job, and returns false if it failed. In both cases it checks that nothing has leaked.
  static bool survives(const Job& job, const FaultyDevice& faulty, const Bytes& expected) {
    const Fault fault = faulty.faults->kind;
    const bool is_shortage = fault != Fault::launch && fault != Fault::loss;
    bool has_ended = false;
    try {
      EXPECT_TRUE(job(faulty.device) == expected);
      has_ended = true;
    } catch (const ResourceError& error) {
      EXPECT_TRUE(is_shortage) << error.what();
    } catch (const DeviceError& error) {
      EXPECT_FALSE(is_shortage) << error.what();
    }
    runtime::Access::state(faulty.device).deferred_release.finish();
    EXPECT_EQ(faulty.faults->used_bytes, 0);
    EXPECT_EQ(faulty.faults->open_queues, 0);
    return has_ended;
  }

  /// The step between the calls at which a fault is injected. Fewer calls are tried where kernels run in
  /// software or a device must be opened again, since both are slow.
  std::int64_t stride(Fault fault, std::int64_t calls) const {
    const bool opens_driver = fault == Fault::loss && device.info().api != Api::cpu;
    const int most = is_too_slow() ? (opens_driver ? 1 : 3) : opens_driver ? 12 : 1000;
    return 1 + calls / most;
  }

  void fail_at_each_call(const Job& job) {
    const Bytes expected = job(device);
    std::optional<FaultyDevice> faulty(GetParam());
    for (const auto& [fault, name] : {std::pair{Fault::one_allocation, "one allocation"},
                                      {Fault::every_allocation, "every later allocation"},
                                      {Fault::launch, "launch"},
                                      {Fault::loss, "loss"}}) {
      faulty->faults->arm(fault, INT64_MAX);
      ASSERT_TRUE(survives(job, *faulty, expected)) << "before " << name;
      const std::int64_t calls = faulty->faults->calls;
      const std::int64_t step = stride(fault, calls);
      int injected = 0;
      int failed = 0;
      for (std::int64_t call = step / 2; call < calls && !HasFailure(); call += step, ++injected) {
        SCOPED_TRACE(fmt::format("{} at {} of {}", name, call, calls));
        faulty->faults->arm(fault, call);
        failed += survives(job, *faulty, expected) ? 0 : 1;
        if (fault != Fault::loss) continue;
        const std::shared_ptr<Faults> lost = faulty->faults;
        faulty.emplace(GetParam());
        EXPECT_TRUE(lost->is_closed);
      }
      if (fault != Fault::one_allocation && calls > 0) {
        EXPECT_GT(failed, 0) << name;
      }
      std::cout << name << ": " << injected << " injected, " << failed << " ended the job\n";
    }
    EXPECT_TRUE(survives(job, *faulty, expected));
  }

  ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(On, Faulty, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(Faulty, Stitch) { fail_at_each_call(stitch_of(161, 121)); }
TEST_P(Faulty, VideoRun) { fail_at_each_call(video_run(folder.path)); }

TEST_P(Faulty, DicomRender) {
  if (!has_dicom()) GTEST_SKIP() << "needs the DICOM module";
  fail_at_each_call(dicom_render(folder.path));
}

TEST_P(Faulty, RenderingGoesOnInSmallerTilesWhenMemoryIsTakenAway) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const std::vector<Camera> cameras = sweep({241, 181, 240}, 6, 25);
  const std::vector<Photo> photos = render_views(paint_scene(1536), cameras);
  const auto render = [&](const Device& on) {
    Stream own(on);
    Stitcher(own, photos, {.width = 6000}).write(layout_of(cameras), folder.path / "out.tif");
    return read_photo(folder.path / "out.tif").image;
  };
  const FaultyDevice faulty(GetParam());
  const Image expected = render(faulty.device);
  faulty.faults->room_bytes = faulty.device.memory_usage().peak_bytes * 3 / 4;
  EXPECT_EQ(max_difference(render(faulty.device), expected), 0);
  faulty.faults->room_bytes = 1 << 20;
  EXPECT_THROW(render(faulty.device), ResourceError);
}

PIXMOOR_DEVICE_SUITE(Threads);

TEST_P(Threads, EightStitchesAtOnceGiveTheBytesOfOneAlone) {
  const std::array jobs{stitch_of(161, 121), stitch_of(200, 140)};
  const std::array expected{jobs[0](device), jobs[1](device)};
  std::array<std::future<Bytes>, 8> results;
  for (int i = 0; i < 8; ++i) results[i] = std::async(std::launch::async, jobs[i % 2], device);
  for (int i = 0; i < 8; ++i) EXPECT_TRUE(results[i].get() == expected[i % 2]) << i;
}

}  // namespace
}  // namespace pixmoor::testing
