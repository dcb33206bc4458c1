#include "cli/command_line.h"
#include "cli/system.h"

int main(int argc, char** argv) { return pixmoor::cli::run(pixmoor::cli::arguments_of(argc, argv)); }
