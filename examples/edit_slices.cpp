// edit_slices CT_FOLDER OUT.png: OpenCV erases all but bone, in the memory that the device renders from.
#include <pixmoor/opencv.h>
#include <pixmoor/pixmoor.h>

#include <iostream>
#include <opencv2/imgproc.hpp>

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 3) return 2;
  Stream stream(Device::open());
  const Volume volume = load_volume(stream, find_dicom_series(argv[1])[0], 0, /*mapped=*/true);
  const VolumeLayout layout = volume.layout();

  const cv::Mat disc = cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5});
  for (int k = 0; k < std::ssize(layout.slices); ++k) {
    const auto stored = [&slice = layout.slices[k]](double value) {
      return (value - slice.intercept) / slice.slope;
    };
    cv::Mat voxels = to_mat(volume.slice(k).host_view());
    cv::Mat bone = voxels > stored(200);
    cv::morphologyEx(bone, bone, cv::MORPH_CLOSE, disc);
    cv::dilate(bone, bone, disc);
    voxels.setTo(stored(-1000), ~bone);
  }

  // The skin would hide everything, if it were still there.
  const RayCaster caster(stream, volume, transfer_preset("skin"));
  write_image(argv[2], to_host(stream, caster.render(stream, fit_plane(layout, coronal, 512, 512))));
  std::cout << "mean value " << statistics(stream, volume).mean << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
