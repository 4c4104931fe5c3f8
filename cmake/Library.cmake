# cudalog::static and cudalog::shared.
set(cudalog_cuda_include "")
if(CUDALOG_USE_CUDA_H)
  find_path(CUDALOG_CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda)
  if(EXISTS "${CUDALOG_CUDA_INCLUDE_DIR}/cuda.h")
    file(STRINGS "${CUDALOG_CUDA_INCLUDE_DIR}/cuda.h" cuda_version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
    if(cuda_version GREATER_EQUAL 12090)
      set(cudalog_cuda_include "${CUDALOG_CUDA_INCLUDE_DIR}")
    endif()
  endif()
endif()
if(cudalog_cuda_include)
  message(STATUS "cudalog: using ${cudalog_cuda_include}/cuda.h")
else()
  message(STATUS "cudalog: using its own driver declarations")
endif()

file(GLOB_RECURSE cudalog_sources CONFIGURE_DEPENDS src/library/*.c)
if(WIN32)
  set(others "os/linux/.*|track/.*|sinks/syslog|sources/(cublas|cudnn|libraries)")
  string(APPEND others "|lifecycle/(injection|libraries|tracking)")
else()
  set(others "os/windows/.*|lifecycle/without_linux")
endif()
list(FILTER cudalog_sources EXCLUDE REGEX "/src/library/(${others})\\.c$")

# Padding and inlined copies would add a tenth to the code, for no speed that the benchmark can see.
set(cudalog_small_code -fno-align-functions -fno-align-jumps -fno-align-labels -fno-align-loops
  -fno-inline-functions -fno-partial-inlining -fno-shrink-wrap -fno-tree-vectorize
  -freorder-blocks-algorithm=simple)

# What runs once, or only for a tracked fault, is built for size.
file(GLOB cudalog_cold_sources src/library/lifecycle/*.c)
list(FILTER cudalog_cold_sources EXCLUDE REGEX /checks.c$)
set_source_files_properties(${cudalog_cold_sources} src/library/record/tracked.c
  src/library/track/cupti.c src/library/track/evidence.c src/library/track/suspects.c
  PROPERTIES COMPILE_OPTIONS "$<$<AND:$<C_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-Os>")

foreach(kind static shared)
  set(target cudalog_${kind})
  string(TOUPPER ${kind} type)
  add_library(${target} ${type} ${cudalog_sources})
  add_library(cudalog::${kind} ALIAS ${target})
  cudalog_strict(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cudalog EXPORT_NAME ${kind} POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
    target_link_libraries(${target} PRIVATE synchronization ntdll)
  else()
    # Before glibc 2.34, threads and dlopen are in libraries of their own.
    target_link_libraries(${target} PRIVATE pthread ${CMAKE_DL_LIBS})
    # With no lazy binding, the trampoline's first run never enters the loader.
    target_compile_options(${target} PRIVATE -fno-plt)
  endif()
  # A walk of the stack starts in our own frames, whatever flags an embedding project has.
  target_compile_options(${target} PRIVATE -fasynchronous-unwind-tables)
  target_compile_options(${target} PRIVATE "$<$<C_COMPILER_ID:GNU>:${cudalog_small_code}>")
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${cudalog_cuda_include}>:CUDALOG_HAVE_CUDA_H>)
  if(cudalog_cuda_include)
    target_include_directories(${target} SYSTEM PRIVATE ${cudalog_cuda_include})
  endif()
  if(NOT top_level AND NOT kind STREQUAL cudalog_default)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

set(version_script ${PROJECT_SOURCE_DIR}/src/library/cudalog.map)
if(WIN32)
  # The DLL exports the same names, and holds what it needs of the compiler's own libraries.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_script})
  file(STRINGS ${version_script} exports REGEX "^ +cudalog_[a-z_]+;$")
  string(REGEX MATCHALL "cudalog_[a-z_]+" exports "${exports}")
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT cudalog.def CONTENT "LIBRARY cudalog.dll\nEXPORTS\n${exports}\n")
  target_sources(cudalog_shared PRIVATE ${PROJECT_BINARY_DIR}/cudalog.def)
  target_link_options(cudalog_shared PRIVATE -static)
  set_target_properties(cudalog_shared PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  return()
endif()

# A module that links the static library exports nothing of it, so two copies never mix.
set_target_properties(cudalog_static PROPERTIES C_VISIBILITY_PRESET hidden)

set_target_properties(cudalog_shared PROPERTIES C_VISIBILITY_PRESET default
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script})
target_compile_options(cudalog_shared PRIVATE -fno-semantic-interposition)
target_link_options(cudalog_shared PRIVATE
  "LINKER:--version-script=${version_script}" LINKER:-Bsymbolic LINKER:-z,now
  LINKER:--hash-style=gnu)
