# nvcc is called directly: enabling the CUDA language would tie each CMake to the toolkits it knows.
find_program(CUDALOG_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(CUDALOG_NVCC)
  get_filename_component(toolkit ${CUDALOG_NVCC}/../.. ABSOLUTE)
  find_library(CUDALOG_CUDART cudart_static HINTS ${toolkit} PATH_SUFFIXES lib64 lib)
endif()
if(NOT CUDALOG_NVCC OR NOT CUDALOG_CUDART OR instrument)
  add_skipped_test(runtime.gpu "they need the CUDA toolkit's nvcc, and a build with no sanitizer")
  return()
endif()

file(GLOB public_headers ${PROJECT_SOURCE_DIR}/include/cudalog/*)
set(flags_mistakes -gencode arch=compute_75,code=compute_75)
set(flags_wrong_architecture -gencode arch=compute_75,code=sm_75)
foreach(name mistakes wrong_architecture)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${name}.cu mistakes.h
    COMMAND ${CUDALOG_NVCC} -g -Xcompiler -fPIC ${flags_${name}}
      -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${name}.o)
endforeach()
add_library(mistakes STATIC mistakes.o wrong_architecture.o)
set_target_properties(mistakes PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(mistakes PUBLIC ${CUDALOG_CUDART} stdc++ pthread rt ${CMAKE_DL_LIBS})

add_c_suite(${CMAKE_CURRENT_SOURCE_DIR}/runtime.c harness mistakes cudalog::shared)

add_executable(unmodified unmodified.c)
cudalog_strict(unmodified)
target_link_libraries(unmodified PRIVATE mistakes)

foreach(name bad_access checked on_machine hanging random_fault unchanged)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${name}.cu gpu_clock.h ${public_headers}
    COMMAND ${CUDALOG_NVCC} -g -std=c++17 -Xcompiler -fPIC ${flags_mistakes}
      -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${name}.o)
  add_executable(${name} ${name}.o)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${name} PRIVATE ${CUDALOG_CUDART} stdc++ pthread rt ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(checked PRIVATE cudalog::static)

# Twice: the second has a default stream for each thread, and so other calls into the driver.
set(flags_tracked_per_thread --default-stream per-thread)
foreach(name tracked tracked_per_thread)
  add_custom_command(OUTPUT ${name}.o DEPENDS tracked.cu gpu_clock.h ${public_headers}
    COMMAND ${CUDALOG_NVCC} -g -Xcompiler -fPIC ${flags_mistakes} ${flags_${name}}
      -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/tracked.cu -o ${name}.o)
  add_executable(${name} ${name}.o)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_options(${name} PRIVATE -L${toolkit}/lib64/stubs -L${toolkit}/lib/stubs)
  target_link_libraries(${name} PRIVATE cudalog::static ${CUDALOG_CUDART} cuda stdc++ pthread rt)
endforeach()

find_library(CUDALOG_CUPTI cupti HINTS ${toolkit} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)
if(CUDALOG_CUPTI)
  add_library(count_launches MODULE count_launches.c)
  cudalog_strict(count_launches)
  target_include_directories(count_launches PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(count_launches SYSTEM PRIVATE
    ${toolkit}/include ${toolkit}/extras/CUPTI/include)
  target_link_libraries(count_launches PRIVATE ${CUDALOG_CUPTI})
endif()
