// Filters that make a level of SIFT's pyramid in one blur. Each is the convolution of the steps in
// scale_space.cpp that it spans, cut off and scaled to a sum of 1. Those steps end at four sigmas, so a plain
// Gaussian would differ from them by enough to change one keypoint in a thousand.
#pragma once

// The centre and one side.
RECORD(Composite) { float weight[20]; };

FUNCTION Composite make_composite(float4 a, float4 b, float4 c, float4 d, float4 e) {
  Composite composite;
  UNROLL
  for (int i = 0; i < 5; ++i) {
    const float4 four = i == 0 ? a : i == 1 ? b : i == 2 ? c : i == 3 ? d : e;
    composite.weight[4 * i] = four.x;
    composite.weight[4 * i + 1] = four.y;
    composite.weight[4 * i + 2] = four.z;
    composite.weight[4 * i + 3] = four.w;
  }
  return composite;
}

// Levels 1 to 3 come from level 0.
// Levels 4 and 5 come from the even samples of level 3, so their even taps sum to 1, and so do their odd
// ones. In level 4's, the step's difference from a whole Gaussian is smoothed by 1 2 1, or its sharp ends
// would alias.
FUNCTION Composite composite_to(int level) {
  if (level == 1) {
    return make_composite(float4(0.325330317f, 0.233303042f, 0.0860415043f, 0.0163187661f),
                          float4(0.00159168957f, 7.98401148e-05f, 0.0f, 0.0f), float4(0.0f, 0.0f, 0.0f, 0.0f),
                          float4(0.0f, 0.0f, 0.0f, 0.0f), float4(0.0f, 0.0f, 0.0f, 0.0f));
  }
  if (level == 2) {
    return make_composite(float4(0.202255733f, 0.177864928f, 0.120964735f, 0.0636217666f),
                          float4(0.0258777512f, 0.00813904761f, 0.00197759125f, 0.00036909178f),
                          float4(5.17376825e-05f, 5.14580699e-06f, 3.27899888e-07f, 1.09478323e-08f),
                          float4(0.0f, 0.0f, 0.0f, 0.0f), float4(0.0f, 0.0f, 0.0f, 0.0f));
  }
  if (level == 3) {
    return make_composite(float4(0.143960714f, 0.134886805f, 0.110954703f, 0.0801257197f),
                          float4(0.050797914f, 0.0282723011f, 0.0138133865f, 0.00592399326f),
                          float4(0.00222933436f, 0.000735624569f, 0.000212472435f, 5.35234537e-05f),
                          float4(1.16810388e-05f, 2.18444323e-06f, 0.0f, 0.0f),
                          float4(0.0f, 0.0f, 0.0f, 0.0f));
  }
  if (level == 4) {
    return make_composite(float4(0.325334011f, 0.299383718f, 0.233305788f, 0.153964386f),
                          float4(0.0860426291f, 0.0407196945f, 0.0163190175f, 0.00553835732f),
                          float4(0.00159171984f, 0.000387391244f, 7.63583254e-05f, 6.45278066e-06f),
                          float4(-2.51834103e-06f, 0.0f, 0.0f, 0.0f), float4(0.0f, 0.0f, 0.0f, 0.0f));
  }
  return make_composite(float4(0.20225683f, 0.195862056f, 0.177865881f, 0.15147088f),
                        float4(0.120965269f, 0.0905911843f, 0.0636216733f, 0.0419001176f),
                        float4(0.0258769455f, 0.0149860462f, 0.0081379313f, 0.00414319141f),
                        float4(0.00197704588f, 0.000883611534f, 0.000369368289f, 0.000144033617f),
                        float4(5.21583517e-05f, 1.74191577e-05f, 5.31251373e-06f, 1.46004509e-06f));
}
