KERNEL(shrink_to_rgb, GROUP(32, 4), READS(u8, source), WRITES(u8, target), VALUE(int, width),
       VALUE(int, height), VALUE(int, channels), VALUE(int, source_pitch), VALUE(int, box_width),
       VALUE(int, box_height)) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= width || y >= height) return;
  const int channel_step = channels > 1 ? 1 : 0;
  const int area = box_width * box_height;
  int red = area / 2;
  int green = red;
  int blue = red;
  for (int row = y * box_height; row < (y + 1) * box_height; ++row) {
    for (int column = x * box_width; column < (x + 1) * box_width; ++column) {
      const int at = row * source_pitch + column * channels;
      red += int(AT(source, at));
      green += int(AT(source, at + channel_step));
      blue += int(AT(source, at + 2 * channel_step));
    }
  }
  const int pixel = (y * width + x) * 3;
  AT(target, pixel) = u8(red / area);
  AT(target, pixel + 1) = u8(green / area);
  AT(target, pixel + 2) = u8(blue / area);
}
