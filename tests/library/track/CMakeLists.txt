# It links the stand-ins of tests/standin, which then win over the driver on the library path.
add_c_suite(${CMAKE_CURRENT_SOURCE_DIR}/tracking.c harness cudalog::shared driver_with_gpu)
target_include_directories(test_tracking PRIVATE ../../standin ${PROJECT_SOURCE_DIR}/src)
target_link_options(test_tracking PRIVATE LINKER:--disable-new-dtags)
add_dependencies(test_tracking standin_cupti)

add_c_suite(${CMAKE_CURRENT_SOURCE_DIR}/kernel_names.c harness cudalog::static)
target_include_directories(test_kernel_names PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_c_suite(${CMAKE_CURRENT_SOURCE_DIR}/suspects.c harness cudalog::static)
target_include_directories(test_suspects PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_executable(only_acquires only_acquires.c)
cudalog_strict(only_acquires)
target_link_libraries(only_acquires PRIVATE cudalog::static)
