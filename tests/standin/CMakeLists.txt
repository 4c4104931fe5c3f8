# The stand-in driver with a GPU and calls that load modules, and a CUPTI that hears of them.
add_library(driver_with_gpu SHARED libcuda.c gpu.c gpu_events.c gpu_graphs.c
  gpu_memory.c devices.c module_calls.c)
add_library(standin_cupti SHARED cupti.c)
foreach(target driver_with_gpu standin_cupti)
  cudalog_strict(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY with_gpu)
endforeach()
set_target_properties(driver_with_gpu PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(standin_cupti PROPERTIES OUTPUT_NAME cupti SUFFIX .so.13)
target_compile_definitions(driver_with_gpu PRIVATE STANDIN_WITH_GPU)
target_link_libraries(driver_with_gpu PRIVATE pthread rt ${CMAKE_DL_LIBS})
target_link_options(driver_with_gpu PRIVATE LINKER:-Bsymbolic-functions) # as the real one
target_link_libraries(standin_cupti PRIVATE driver_with_gpu)
