// Develops camera raw into linear light. LibRaw subtracts black, applies the white balance, clips all
// channels where the first one clips, and demosaics. The colour matrix is applied here in floats, so that
// colours outside sRGB's gamut survive as negative values.
#include <algorithm>
#include <numeric>
#include <utility>

#include "io/image/libraw/raw_file.h"
#include "platform/libraries.h"
#include "runtime/host_prelude.h"

namespace pixmoor::raw {
namespace {

/// Photos are decoded in parallel already, so LibRaw must not start a team of threads for each.
class WithoutOpenMp {
 public:
  WithoutOpenMp() : before_(exchange_threads(1)) {}
  WithoutOpenMp(const WithoutOpenMp&) = delete;
  WithoutOpenMp& operator=(const WithoutOpenMp&) = delete;
  ~WithoutOpenMp() { exchange_threads(before_); }

 private:
  // The setting is the calling thread's own. LibRaw may have been built with any OpenMP library, or none.
  static int exchange_threads(int count) {
    const auto get = reinterpret_cast<int (*)()>(platform::find_loaded_symbol("omp_get_max_threads"));
    const auto set = reinterpret_cast<void (*)(int)>(platform::find_loaded_symbol("omp_set_num_threads"));
    if (get == nullptr || set == nullptr) return count;
    const int before = get();
    set(count);
    return before;
  }

  int before_;
};

/// The value at which burnt pixels pile up, or 0 if there is no such peak at the top of the histogram.
unsigned burnt_level(const libraw_data_t& data) {
  const libraw_image_sizes_t& sizes = data.sizes;
  if (data.rawdata.raw_image == nullptr) return 0;
  std::vector<std::int64_t> counts(1 << 16);
  const int width = std::min<int>(sizes.width, sizes.raw_width - sizes.left_margin);
  const int bottom = std::min<int>(sizes.top_margin + sizes.height, sizes.raw_height);
  for (std::size_t y = sizes.top_margin; std::cmp_less(y, bottom); ++y) {
    const ushort* row = data.rawdata.raw_image + y * sizes.raw_pitch / 2 + sizes.left_margin;
    for (int x = 0; x < width; ++x) ++counts[row[x]];
  }
  // Hot pixels may lie above the peak.
  const std::int64_t strays = std::int64_t{sizes.width} * sizes.height / 20'000;
  int top = 65535;
  for (std::int64_t above = counts[top]; top > 0 && above <= strays;) above += counts[--top];
  const int band = top / 200;
  if (band == 0) return 0;
  const auto count_below = [&](int last) {
    return std::accumulate(counts.begin() + last - band, counts.begin() + last + 1, std::int64_t{0});
  };
  return count_below(top) > 4 * count_below(top - 2 * band) + strays ? top - band : 0;
}

// Many sensors clip below the largest value of their format, which would turn burnt white pink. A DNG states
// the true level.
void find_white_level(libraw_data_t& data) {
  if (data.idata.dng_version != 0) return;
  unsigned& white = data.rawdata.color.maximum;
  for (const double level : {static_cast<double>(data.color.linear_max[0]), 1.0 * burnt_level(data)}) {
    if (level > 0.7 * data.color.maximum && level < white) white = static_cast<unsigned>(level);
  }
}

Image to_linear_rgb(const libraw_data_t& data, const ModuleHost& host) {
  const int colours = data.idata.colors;
  Image image = host.allocate(data.sizes.width, data.sizes.height, colours == 1 ? 1 : 3, ElementType::f16);
  host.parallel_for(image.height(), [&](int y) {
    auto* out = image.row<std::uint16_t>(y);
    for (const auto& sensed :
         std::span(data.image + static_cast<std::size_t>(y) * image.width(), image.width())) {
      for (int c = 0; c < image.channels(); ++c) {
        const float sum = colours == 1
                              ? static_cast<float>(sensed[0])
                              : std::inner_product(sensed, sensed + colours, data.color.rgb_cam[c], 0.0F);
        *out++ = kernels::to_half(sum / 65535);
      }
    }
  });
  return image;
}

RawModule::Picture decode(ByteSpan bytes, const ModuleHost& host) {
  const WithoutOpenMp one_thread;
  RawFile file(bytes, host);
  libraw_data_t& data = file.library().imgdata;
  // LibRaw's defaults would take the white balance and the scale from each picture's own content.
  data.params.use_camera_wb = data.color.cam_mul[0] > 0 ? 1 : 0;
  data.params.adjust_maximum_thr = 0;
  data.params.output_color = 0;
  find_white_level(data);
  RawFile::check(file.library().dcraw_process());
  return {to_linear_rgb(data, host), file.exif()};
}

void verify(ByteSpan bytes, const ModuleHost& host) {
  const WithoutOpenMp one_thread;
  const RawFile file(bytes, host);
}

std::string library() { return fmt::format("LibRaw {}", LibRaw::version()); }

}  // namespace
}  // namespace pixmoor::raw

extern "C" PIXMOOR_API const pixmoor::RawModule pixmoor_module{pixmoor::raw::library, pixmoor::raw::decode,
                                                               pixmoor::raw::verify};
