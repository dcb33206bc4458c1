#include "pixmoor/image_file.h"

#include <zlib.h>

#include "io/image/image_writer.h"
#include "io/image/photo_files.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

namespace fs = std::filesystem;

Image gradient(int channels) {
  return make_image({45, 31, channels},
                    [](int x, int y, int channel) { return 3 * x + 2 * y + 20 * channel; });
}

void append(Bytes& bytes, std::uint32_t value, int size) {
  while (size-- > 0) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * size)));
}

/// Big-endian EXIF with an orientation and a 35 mm equivalent focal length.
Bytes make_exif(int orientation, int equivalent_focal) {
  Bytes exif{'M', 'M', 0, 42, 0, 0, 0, 8};
  const auto entry = [&](int tag, int format, std::uint32_t value) {
    append(exif, tag << 16 | format, 4);
    append(exif, 1, 4);
    append(exif, format == 3 ? value << 16 : value, 4);
  };
  append(exif, 2, 2);
  entry(0x0112, 3, orientation);
  entry(0x8769, 4, 38);
  append(exif, 0, 4);
  append(exif, 1, 2);
  entry(0xA405, 3, equivalent_focal);
  append(exif, 0, 4);
  return exif;
}

Bytes png_chunk(std::string_view type, const Bytes& data) {
  Bytes chunk;
  append(chunk, data.size(), 4);
  chunk.insert(chunk.end(), type.begin(), type.end());
  chunk.insert(chunk.end(), data.begin(), data.end());
  append(chunk, crc32(0, &chunk[4], chunk.size() - 4), 4);
  return chunk;
}

Bytes inserted(Bytes bytes, std::ptrdiff_t at, const Bytes& more) {
  bytes.insert(bytes.begin() + at, more.begin(), more.end());
  return bytes;
}

constexpr int png_header_end = 33;

Bytes encoded(const Image& image, const char* name) {
  const ScratchFolder folder;
  write_image(folder.path / name, image);
  return read_file(folder.path / name);
}

Bytes encode_png(const Image& image) { return encoded(image, "a.png"); }

class ImageFiles : public ::testing::Test {
 protected:
  Photo read(const std::string& name, const Bytes& bytes) const {
    write_file(folder.path / name, bytes);
    return read_photo(folder.path / name);
  }
  void expect_refused(const Bytes& bytes, const std::string& cause) const {
    EXPECT_THAT([&] { read("bad.jpg", bytes); },
                ::testing::AllOf(throws<InputError>("bad.jpg"), throws<InputError>(cause)));
  }

  ScratchFolder folder;
};

TEST_F(ImageFiles, RoundTripGreyAndColourWithPaddedRows) {
  for (const int channels : {1, 3}) {
    const Image wide = gradient(channels);
    const Image image = Image::wrap(wide.row(0), {41, 31, channels}, wide.pitch());
    write_image(folder.path / "ü.PNG", image);
    write_image(folder.path / "a b.jpeg", image, 98);
    EXPECT_EQ(max_difference(read_photo(folder.path / "ü.PNG").image, image), 0);
    EXPECT_GT(psnr(read_photo(folder.path / "a b.jpeg").image, image), 42);
  }
}

TEST_F(ImageFiles, SixteenBitsAlphaAndMetadataSurviveManyStrips) {
  Metadata metadata{{}, "Make", "Model \xE9", "2024:05:31 18:02:59", "<b>", "none", ""};
  for (const char* name : {"a.png", "a.tif"}) {
    for (const ElementType type : {ElementType::u8, ElementType::u16}) {
      const Image image =
          make_image({37, 700, 4, type}, [noise = random_image({37, 700, 4, type}, 1)](int x, int y, int c) {
            return c < 3 ? element(noise, x, y, c) : (x + y) % 3;
          });
      write_image(folder.path / name, image, 92, metadata);
      const Photo photo = read_photo(folder.path / name);
      EXPECT_EQ(max_difference(photo.image, converted(image, 3, type)), 0);
      EXPECT_EQ(
          max_difference(photo.mask,
                         make_image({37, 700}, [](int x, int y, int) { return (x + y) % 3 == 0 ? 0 : 255; })),
          0);
      EXPECT_EQ(photo.metadata, metadata);
    }
  }
  const Image tall = make_image({37, 700, 4, ElementType::u16},
                                [](int x, int y, int c) { return 300 * x + 60 * y + 2000 * c; });
  write_image(folder.path / "a.jpg", tall, 98, metadata);
  EXPECT_GT(psnr(read_photo(folder.path / "a.jpg").image, converted(tall, 3, ElementType::u8)), 45);
  EXPECT_EQ(read_photo(folder.path / "a.jpg").metadata, metadata);
}

TEST_F(ImageFiles, NoiseOutgrowsTheEncodersFirstBuffer) {
  const Image noise = random_image({300, 200}, 1);
  EXPECT_GT(psnr(read("noise.jpg", encode_jpeg(noise, 100)).image, noise), 50);
}

TEST_F(ImageFiles, AllEightOrientationsComeUpright) {
  const Image stored = random_image({45, 37, 3}, 1);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Shape shape = orientation < 5 ? Shape{45, 37, 3} : Shape{37, 45, 3};
    const Image expected = make_image(shape, [&](int x, int y, int channel) {
      const std::array<std::pair<int, int>, 8> from{{{x, y},
                                                     {44 - x, y},
                                                     {44 - x, 36 - y},
                                                     {x, 36 - y},
                                                     {y, x},
                                                     {y, 36 - x},
                                                     {44 - y, 36 - x},
                                                     {44 - y, x}}};
      return element(stored, from[orientation - 1].first, from[orientation - 1].second, channel);
    });
    const Bytes file =
        inserted(encode_png(stored), png_header_end, png_chunk("eXIf", make_exif(orientation, 0)));
    EXPECT_EQ(max_difference(read("turned.png", file).image, expected), 0) << orientation;
  }
}

TEST_F(ImageFiles, JpegExifGivesOrientationAndFocalLengthAndMayBeDamaged) {
  const auto with_exif = [&](const Bytes& exif) {
    Bytes segment{0xFF, 0xE1, 0, static_cast<std::uint8_t>(exif.size() + 8), 'E', 'x', 'i', 'f', 0, 0};
    return read("photo.jpg",
                inserted(encode_jpeg(flat_image({72, 48, 3}, 9), 90), 2, inserted(segment, 10, exif)));
  };
  Bytes exif = make_exif(6, 50);
  EXPECT_EQ(with_exif(exif).image.shape(), (Shape{48, 72, 3}));
  EXPECT_NEAR(with_exif(exif).focal_px, 100, 1e-9);
  for (; !exif.empty(); exif.pop_back()) {
    EXPECT_EQ(with_exif(exif).image.width() * with_exif(exif).image.height(), 72 * 48);
  }
}

TEST_F(ImageFiles, BadFilesAreNamedWithTheCause) {
  EXPECT_THAT([&] { read_photo(folder.path / "absent.jpg"); },
              throws<InputError>("absent.jpg: cannot read it: No such file"));
  EXPECT_THAT([&] { read_photo(folder.path); }, throws<InputError>("directory"));
  expect_refused({}, "empty");
  expect_refused({'h', 'e', 'l', 'l', 'o'}, "not a JPEG, PNG");
  for (const Bytes& whole : {encode_jpeg(random_image({64, 64, 3}, 1), 90), encode_png(gradient(3)),
                             encoded(gradient(3), "a.tif")}) {
    for (const double share : {0.05, 0.3, 0.6, 0.95}) {
      expect_refused(
          Bytes(whole.begin(),
                whole.begin() + std::max(9, static_cast<int>(share * static_cast<double>(whole.size())))),
          "truncated");
    }
  }
}

TEST_F(ImageFiles, HugeHeadersAreRefused) {
  Bytes jpeg = encode_jpeg(gradient(3), 90);
  const auto frame = std::ranges::search(jpeg, Bytes{0xFF, 0xC0}).begin();
  std::fill_n(frame + 5, 4, 0xF0);
  expect_refused(jpeg, "61680x61680");

  Bytes png = encode_png(gradient(3));
  std::ranges::copy(png_chunk("IHDR", {0, 0x20, 0, 0, 0, 0x20, 0, 0, 8, 2, 0, 0, 0}), png.begin() + 8);
  expect_refused(png, "1000 megapixels");
}

TEST_F(ImageFiles, AFailedWriteLeavesTheEarlierFileAndNoOther) {
  const fs::path path = folder.path / "out.jpg";
  write_image(path, gradient(3));
  const Bytes before = read_file(path);
  EXPECT_THAT([&] { write_image(path, flat_image({70000, 1}, 0)); }, throws<InputError>("out.jpg: 70000x1"));
  EXPECT_THAT([&] { write_image(path, Image()); }, throws<InputError>("out.jpg"));
  EXPECT_THAT([&] { write_image(folder.path / "out.gif", gradient(3)); }, throws<InputError>("must end in"));
  EXPECT_THAT([&] { write_image(folder.path / "no/out.png", gradient(3)); },
              throws<InputError>("No such file"));
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
}

TEST_F(ImageFiles, FoldersGiveTheirPhotosByNameAndOnce) {
  for (const char* name : {"a.png", "._a.jpg", "notes.txt", "c.TGA", "d.jpg"})
    write_file(folder.path / name, Bytes{1});
  for (const char* name : {"b10.JPG", "b9.JPG", "no extension", "video.THM"})
    write_file(folder.path / name, encode_jpeg(gradient(3), 90));
  fs::create_directory(folder.path / "empty.jpg");
  const PhotoFiles found =
      find_photo_files(std::array{folder.path, folder.path / "." / "b9.JPG", folder.path / "d.jpg"});
  EXPECT_EQ(found.photos, (std::vector{folder.path / "b9.JPG", folder.path / "b10.JPG",
                                       folder.path / "no extension", folder.path / "d.jpg"}));
  ASSERT_EQ(found.refused.size(), 2U);
  EXPECT_EQ(found.refused[0].path, folder.path / "a.png");
  EXPECT_THAT(found.refused[1].reason, ::testing::HasSubstr("is not read; convert it"));
  EXPECT_THAT([&] { read_photos(found.photos); }, throws<InputError>("d.jpg"));
  EXPECT_THAT([&] { find_photo_files(std::array{folder.path / "empty.jpg"}); },
              throws<InputError>("no JPEG, PNG"));
}

TEST(ImageWriter, TakesBandsOfAnyHeight) {
  const ScratchFolder folder;
  const Image image = random_image({37, 301, 3}, 1);
  ImageWriter writer(folder.path / "bands.png", image.shape());
  int top = 0;
  for (const int rows : {1, 0, 200, 64, 30, 6}) {
    EXPECT_FALSE(std::filesystem::exists(folder.path / "bands.png"));
    writer.write(rows_of(image, std::exchange(top, top + rows), rows));
  }
  EXPECT_EQ(max_difference(read_photo(folder.path / "bands.png").image, image), 0);
  EXPECT_THAT([&] { writer.write(rows_of(image, 0, 1)); }, throws<InputError>("bands.png: a band"));
}

}  // namespace
}  // namespace pixmoor::testing
