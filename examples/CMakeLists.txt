# Also builds on its own, against an installed pixmoor.
cmake_minimum_required(VERSION 3.25)
project(pixmoor_examples LANGUAGES CXX)

if(NOT TARGET pixmoor::pixmoor)
  find_package(pixmoor REQUIRED)
endif()

foreach(example IN ITEMS stitch_folder match_pair)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pixmoor::pixmoor)
endforeach()
