#include "io/image_writer.h"
#include "io/photo_files.h"
#include "opening.h"
#include "outputs.h"
#include "pixmoor/compare.h"
#include "report.h"
#include "runtime/fail.h"
#include "stitch/stages.h"

namespace pixmoor::cli {
namespace {

/// With the other's colours and depth, if that has more.
DeviceArray upload_like(Stream& stream, const Image& image, const Shape& other) {
  DeviceArray array = upload(stream, image);
  if (image.channels() < other.channels) array = convert_colours(stream, array, Colours::grey, Colours::rgb);
  const bool is_shallower = image.shape().type == ElementType::u8 && other.type == ElementType::u16;
  return is_shallower ? convert(stream, array, ElementType::u16, 257) : array;
}

}  // namespace

void run_compare(const CommonFlags& common, const CompareFlags& flags) {
  const std::vector<std::filesystem::path> inputs{flags.first, flags.second};
  require_picture_and_report(common, inputs, flags.difference);
  Stages stages;
  stages.begin("read", 0);
  std::future<Stream> opening = start_opening(common);
  const std::vector<Photo> photos = read_photos(inputs);
  stages.begin("start_device", 0);
  Stream stream = opening.get();

  stages.begin("compare", 0);
  const DeviceArray a = upload_like(stream, photos[0].image, photos[1].image.shape());
  const DeviceArray b = upload_like(stream, photos[1].image, photos[0].image.shape());
  const bool are_one_size = a.shape() == b.shape();
  if (!are_one_size && !flags.difference.empty()) {
    fail<InputError>("{}: a difference needs images of one size, not {}x{} and {}x{}", flags.difference,
                     a.width(), a.height(), b.width(), b.height());
  }
  const double decibels = are_one_size ? psnr(stream, a, b) : NAN;
  const double structure = are_one_size ? ssim(stream, a, b) : NAN;
  const double likeness = similarity(stream, a, b);
  if (!flags.difference.empty()) {
    stages.begin("write", 0);
    write_image(flags.difference,
                to_host(stream, combine(stream, a, Operation::distance, b, {flags.gain, flags.gain})));
  }
  if (are_one_size) {
    fmt::print("PSNR {:.2f} dB, SSIM {:.4f}, similarity {:.3f}\n", decibels, structure, likeness);
  } else {
    fmt::print("similarity {:.3f}; the sizes differ, so there is no PSNR or SSIM\n", likeness);
  }
  write_report(common, stream.device(), stages.finish(),
               {{"psnr", decibels}, {"ssim", structure}, {"similarity", likeness}});
}

}  // namespace pixmoor::cli
