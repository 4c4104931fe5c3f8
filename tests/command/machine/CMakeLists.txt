if(NOT TARGET cudalog_report)
  return()
endif()

add_library(standin_nvml SHARED ../../standin/nvml.c)
cudalog_strict(standin_nvml)
target_include_directories(standin_nvml PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(standin_nvml SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(standin_nvml PRIVATE ${JANSSON_LIBRARY})
set_target_properties(standin_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY nvml)

add_library(with_gpu_code MODULE with_gpu_code.c)
cudalog_strict(with_gpu_code)

add_c_suite(${CMAKE_CURRENT_SOURCE_DIR}/library_search.c harness cudalog_report)
