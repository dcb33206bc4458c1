#pragma once

#include "medical/elastography/echoes.shared.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

/// An RF frame in packed floats, with each channel scaled to an amplitude of 1.
struct Echoes {
  kernels::RfShape shape;
  Buffer<float> rf;
  Buffer<float> envelope;
};

Echoes prepare_echoes(Stream& stream, const DeviceArray& frame, int channels);

/// Writes the envelope in decibels below each channel's peak, as u8.
void draw_b_mode(Stream& stream, const Echoes& echoes, float range_db, const DeviceArray& target);

}  // namespace pixmoor
