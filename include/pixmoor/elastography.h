// Strain from ultrasound RF frames. Its accuracy has been checked on simulation only; pixmoor is not a
// certified medical device.
#pragma once

#include "pixmoor/imgproc.h"

namespace pixmoor {

/// Lengths are in samples.
struct ElastographyOptions {
  int channels = 1;  ///< The number of frames, up to 16, stacked vertically in each input.
  int window = 64;   ///< The length of the cross-correlation window.
  int step = 8;      ///< The distance from one window to the next.
  int search = 32;   ///< The largest displacement next to the probe, up to 127. Deeper ones are followed.
  int strain_window = 160;  ///< The length over which strain is fitted as the slope of the displacement.
  float dynamic_range_db = 50;
  float least_correlation = 0.7F;  ///< Below it, a window is left out of the fit and of the overlay.
};

/// Each array has one row per scan line. Except in `b_mode`, column i is the window that starts at sample i *
/// step.
struct Elastogram {
  DeviceArray b_mode;        ///< u8: the envelope before compression, in decibels below its channel's peak.
  DeviceArray displacement;  ///< f32, in samples away from the probe.
  DeviceArray correlation;   ///< f32, up to 1.
  DeviceArray strain;        ///< f32; compression is positive. It is 0 where too little correlates.
  DeviceArray lateral;       ///< f32: the displacement across the lines, in lines.
};

/// Estimates displacement by cross-correlation, and strain as its slope. The frames have one row of i16
/// or f32 per scan line. Each launch serves all channels. Any arrays given in `target` are used as
/// outputs.
PIXMOOR_API Elastogram elastography(Stream& stream, const DeviceArray& before, const DeviceArray& after,
                                    const ElastographyOptions& options = {}, const Elastogram& target = {});

/// RGB, with one picture of `size` for each channel, one below another. Depth runs downwards. Strain from 0
/// (blue) to `largest_strain` (red) lies over the B-mode picture, where the correlation allows. Make it
/// negative for tissue that stretches.
PIXMOOR_API DeviceArray draw_elastogram(Stream& stream, const Elastogram& elastogram,
                                        const ElastographyOptions& options, Size size,
                                        float largest_strain = 0.015F, const DeviceArray& target = {});

}  // namespace pixmoor
