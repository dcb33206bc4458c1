find_package(GTest REQUIRED)
# OpenCV is the tests' independent reference for SIFT and the image operators. Its own CMake package would need all of its modules.
find_path(PIXMOOR_OPENCV_INCLUDE opencv2/features2d.hpp PATH_SUFFIXES opencv4 REQUIRED)
set(opencv_libraries)
foreach(part IN ITEMS video calib3d features2d flann imgproc core)
  find_library(PIXMOOR_OPENCV_${part} opencv_${part} REQUIRED)
  list(APPEND opencv_libraries ${PIXMOOR_OPENCV_${part}})
endforeach()

add_executable(pixmoor_tests)
pixmoor_add_sources(pixmoor_tests ${test_sources} ${c_tests} ${PROJECT_SOURCE_DIR}/fuzz/entry.cpp
                    ${PROJECT_SOURCE_DIR}/fuzz/targets.cpp ${PROJECT_SOURCE_DIR}/fuzz/inputs_test.cpp)
set_source_files_properties(fuzz/inputs_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS PIXMOOR_FUZZ_INPUTS="${PROJECT_SOURCE_DIR}/fuzz/inputs")
target_include_directories(pixmoor_tests SYSTEM PRIVATE ${PIXMOOR_OPENCV_INCLUDE})
target_link_libraries(pixmoor_tests PRIVATE pixmoor_objects pixmoor_c GTest::gmock GTest::gtest_main
                                            ${opencv_libraries})
add_dependencies(pixmoor_tests picture_modules)
pixmoor_precompile(pixmoor_tests gmock/gmock.h random)
pixmoor_optimise_less(pixmoor_tests)
set_source_files_properties(src/testing/modules.cpp PROPERTIES
                            COMPILE_DEFINITIONS PIXMOOR_HAS_DICOM=$<TARGET_EXISTS:pixmoor_dicom>)

# .ci/platforms runs this program on Windows. The tests below need Linux's programs and drivers.
if(WIN32)
  return()
endif()

add_subdirectory(examples)
foreach(source IN ITEMS bench/growth.cpp bench/operator_calls.cpp tools/train_orb_pattern.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pixmoor_objects)
endforeach()

add_test(NAME host COMMAND pixmoor_tests --gtest_filter=-On/*)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(left_out :*LeaksAreListedAtExit*)  # it starts the program again, without the emulator
endif()
# Real data and many repetitions are left to the slow suites. The others still run every kernel.
set(heavy *Oxford* *Photograph* *RealSets* *RealDicom* *RealDocuments* *Threads* *Faulty*)
list(JOIN heavy ":" not_heavy)
foreach(api IN ITEMS cpu opencl vulkan cuda)
  add_test(NAME ${api} COMMAND pixmoor_tests --gtest_filter=On/*/${api}_*:-${not_heavy}${left_out})
  list(TRANSFORM heavy APPEND /${api}_* OUTPUT_VARIABLE patterns)
  list(JOIN patterns ":" patterns)
  add_test(NAME ${api}_heavy COMMAND pixmoor_tests --gtest_filter=${patterns})
  set_tests_properties(${api}_heavy PROPERTIES LABELS slow)
endforeach()
# The other three run in software on any machine, so finding no device is a failure.
set(no_device "Running 0 tests")
set_tests_properties(cuda cuda_heavy PROPERTIES SKIP_REGULAR_EXPRESSION ${no_device})
set_tests_properties(cpu cpu_heavy opencl opencl_heavy PROPERTIES FAIL_REGULAR_EXPRESSION ${no_device})
set(validation
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
  # Debian 12's layer can miss a semaphore that one thread signals while another waits, and reports itself.
  VK_LAYER_MESSAGE_ID_FILTER=UNASSIGNED-VkSemaphore-state-timeout:UNASSIGNED-VkQueue-state-timeout)
set_tests_properties(vulkan vulkan_heavy PROPERTIES
  FAIL_REGULAR_EXPRESSION "${no_device};Validation (Error|Warning|Performance);SYNC-HAZARD"
  ENVIRONMENT "${validation}")

# The same device as a phone would offer it: Vulkan 1.1, no dot products, and caches that are not coherent.
add_subdirectory(tools/phone_layer)
add_dependencies(pixmoor_tests phone_layer)
set(on_phone Phone Arrays Blend Graphs Interop KernelLanguage Matching Output Profiling)
list(JOIN on_phone ".*/vulkan_*:On/" on_phone)
add_test(NAME vulkan_phone COMMAND pixmoor_tests --gtest_filter=On/${on_phone}.*/vulkan_*:-${not_heavy})
list(TRANSFORM validation REPLACE KHRONOS_validation PIXMOOR_validated_phone OUTPUT_VARIABLE phone)
get_test_property(vulkan FAIL_REGULAR_EXPRESSION vulkan_failures)
set_tests_properties(vulkan_phone PROPERTIES FAIL_REGULAR_EXPRESSION "${vulkan_failures}"
                     ENVIRONMENT "${phone};VK_ADD_LAYER_PATH=${PROJECT_BINARY_DIR}/tools/phone_layer")

# Oclgrind interprets kernels, so it gets the tests of small pictures. It cannot run what inlining makes of
# a helper with `restrict`, or of one that returns a record.
find_library(PIXMOOR_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(PIXMOOR_OCLGRIND)
  set(small Blend.Keeps Colour.AFlat DataRange.Is Display.Gsdf Elastography.BMode Metrics.Equal Orb.EachBit Pointwise.Converts
            Pointwise.Thresholds RayCast.EachBrick Reslice.Slabs Sauvola.APixel Shrink. Strided. ToGrey. Volumes.ARegion
            Warp.SeesNothing)
  list(JOIN small "*:On/" small)
  add_test(NAME oclgrind COMMAND pixmoor_tests --gtest_filter=On/${small}*)
  set(simulator OCL_ICD_VENDORS=${PIXMOOR_OCLGRIND} OCLGRIND_DATA_RACES=1 OCLGRIND_BUILD_OPTIONS=-fno-inline
                PIXMOOR_TEST_DEVICES=opencl PIXMOOR_EXACT_ALLOCATIONS=1 PIXMOOR_CACHE_DIR=off)
  set_tests_properties(oclgrind PROPERTIES LABELS slow
                       ENVIRONMENT "${simulator}" FAIL_REGULAR_EXPRESSION "Kernel: |FATAL;${no_device}")
endif()

# Each vector routine has tests of its own, so the long runs of the whole stitcher are left out.
set(whole_runs On/Stitching.*:On/Recognising.*:On/VideoFiles.*:*Oxford*:*Photograph*:*RealSets*:*Faulty*)
foreach(steps IN ITEMS 1 2)
  add_test(NAME cpu_narrower_${steps} COMMAND pixmoor_tests --gtest_filter=On/*:-${whole_runs})
  set_tests_properties(cpu_narrower_${steps}
                       PROPERTIES LABELS slow ENVIRONMENT "PIXMOOR_TEST_DEVICES=cpu;PIXMOOR_TEST_NARROWER=${steps}")
endforeach()

# Guards add launches of their own, so the tests that count launches or make them fail are left out. Vulkan runs
# the same kernels as OpenCL, and takes far longer in software.
add_test(NAME guarded
         COMMAND pixmoor_tests --gtest_filter=-*/vulkan_*:*Oxford*:*Photograph*:*Faulty*:*Watchdog.NoInvocation*)
set_tests_properties(guarded PROPERTIES
  LABELS slow
  ENVIRONMENT PIXMOOR_CHECK_MEMORY=1
  FAIL_REGULAR_EXPRESSION "pixmoor: [^\n]*memory")  # what is listed at exit

foreach(script IN ITEMS apps/cli/tests/cli_test.py apps/cli/tests/formats_test.py apps/cli/tests/projects_test.py
                        apps/cli/tests/video_test.py apps/cli/tests/video_safety_test.py apps/cli/tests/clip_test.py
                        apps/cli/tests/dicom_test.py apps/cli/tests/images_test.py apps/cli/tests/safety_test.py
                        apps/cli/tests/faults_test.py apps/cli/tests/limits_test.py apps/viewer/viewer_test.py
                        cmake/install_test.py packages/packages_test.py tools/kernelc_test.py
                        tools/layers_test.py apps/cli/tests/tiles_test.py apps/cli/tests/light_test.py
                        apps/cli/tests/dicom_order_test.py apps/cli/tests/dicom_units_test.py
                        apps/cli/tests/dicom_segments_test.py apps/cli/tests/dicom_formats_test.py
                        apps/cli/tests/dicom_samples_test.py apps/cli/tests/folders_test.py
                        apps/cli/tests/web_test.py apps/cli/tests/hugin_test.py apps/cli/tests/video_sync_test.py
                        apps/cli/tests/video_finish_test.py
                        tools/dotnet_declarations_test.py
                        apps/editor/editor_test.py)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/${script} -v)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PIXMOOR_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(video_safety_test install_test packages_test PROPERTIES LABELS slow)

if(PIXMOOR_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -v bindings/python/tests
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1;PIXMOOR_BUILD_DIR=${PROJECT_BINARY_DIR}")
endif()
