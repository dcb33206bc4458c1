#pragma once

/// Marks what the shared library exports; everything else is hidden. On Windows, a program needs no mark to
/// import functions.
#ifndef _WIN32
#define PIXMOOR_API __attribute__((visibility("default")))
#elif defined(PIXMOOR_EXPORTING)
#define PIXMOOR_API __declspec(dllexport)
#else
#define PIXMOOR_API
#endif
