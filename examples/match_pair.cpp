// match_pair IMAGE IMAGE
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) {
  using namespace pixmoor;
  if (argc != 3) return 2;
  try {
    Stream stream(Device::open());
    const Features a = sift(stream, upload(stream, read_photo(argv[1]).image));
    const Features b = sift(stream, upload(stream, read_photo(argv[2]).image));
    const Matches matches = match(stream, a, b);
    // Nothing has waited for the device so far.
    std::cout << matches.read(stream).size() << " matches\n";
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
