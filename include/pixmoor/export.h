#pragma once

/// Marks what the shared library exports; everything else is hidden.
#define PIXMOOR_API __attribute__((visibility("default")))
