// stitch_folder FOLDER OUTPUT
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const pixmoor::StitchResult result = pixmoor::stitch({argv[1]});
    result.panoramas.front().save(argv[2]);
    for (const pixmoor::LeftOut& photo : result.left_out) {
      std::cout << photo.name << ": " << photo.reason << '\n';
    }
  } catch (const pixmoor::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
