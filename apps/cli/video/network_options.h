// The parser is slow to compile, so only command_line.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/video/network_flags.h"

namespace pixmoor::cli {

inline void add_network_options(CLI::App& command, NetworkFlags& own) {
  CLI::Option* model =
      command.add_option("--network", own.model, "Run this ONNX model on the panoramas")->type_name("FILE");
  CLI::Option* output =
      command
          .add_option("--network-output", own.output, "For its results, as JSON Lines; - for standard output")
          ->type_name("FILE")
          ->needs(model);
  model->needs(output);
  const auto add_list = [&](const char* flag, auto& values, int count, char delimiter, const char* help) {
    return command.add_option(flag, values, help)
        ->expected(count)
        ->delimiter(delimiter)
        ->option_text(count == 2 ? "WxH" : "A,B,C")
        ->allow_extra_args(false)
        ->needs(model);
  };
  add_list("--network-size", own.size, 2, 'x', "Such as 640x384, for a model that leaves its size open");
  add_list("--network-mean", own.mean, 3, ',', "Subtract these from the channels, where white is 1");
  add_list("--network-deviation", own.deviation, 3, ',', "Then divide by these, such as 0.229,0.224,0.225");
  command.add_flag("--network-bgr", own.bgr, "The model takes blue first")->needs(model);
  command.add_option("--network-provider", own.provider, "What runs the model")
      ->check(CLI::IsMember({"auto", "tensorrt", "cuda", "cpu"}))
      ->capture_default_str()
      ->needs(model);
  command.add_flag("--network-every-frame", own.every_frame, "Wait for a slow model, and skip no frame")
      ->needs(model);
}

}  // namespace pixmoor::cli
