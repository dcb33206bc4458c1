#pragma once

#include <stdexcept>

#include "pixmoor/export.h"

namespace pixmoor {

/// The base of every exception that pixmoor throws. `what()` names the file or argument, and the cause.
class PIXMOOR_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad argument or a bad file.
class PIXMOOR_API InputError : public Error {
 public:
  using Error::Error;
};

/// The input is fine but has no answer, such as photos that do not overlap.
class PIXMOOR_API NoAnswerError : public Error {
 public:
  using Error::Error;
};

/// A device is absent, lacks a feature or has failed.
class PIXMOOR_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// Memory or disk space ran out, or a job exceeds what can be addressed.
class PIXMOOR_API ResourceError : public Error {
 public:
  using Error::Error;
};

/// Guarded memory found a write outside a block or after its release, or a bad free.
class PIXMOOR_API MemoryError : public Error {
 public:
  using Error::Error;
};

}  // namespace pixmoor
