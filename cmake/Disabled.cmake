# Where cudalog is not supported or not wanted, the same targets are its headers' no-ops.
get_directory_property(definitions COMPILE_DEFINITIONS)
set(cudalog_works OFF)
if((CMAKE_SYSTEM_NAME STREQUAL "Linux" OR MINGW) AND NOT CUDALOG_DISABLE
    AND NOT definitions MATCHES "(^|;)CUDALOG_DISABLE(=|;|$)")
  # The header knows which C libraries and processors will do.
  file(CONFIGURE OUTPUT supported.c CONTENT "#include \"${PROJECT_SOURCE_DIR}/include/cudalog/cudalog.h\"
#ifdef CUDALOG_DISABLE
#error
#endif
")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(CUDALOG_IS_SUPPORTED ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/supported.c)
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  set(cudalog_works ${CUDALOG_IS_SUPPORTED})
endif()

if(NOT cudalog_works)
  message(STATUS "cudalog: disabled, so every call is a no-op. It works on Linux with glibc, on x86-64 and AArch64, and on 64-bit Windows")
  if(WIN32 AND NOT MINGW AND NOT CUDALOG_DISABLE)
    message(STATUS "cudalog: only MinGW-w64 compiles its sources for Windows. For this compiler, "
      "unpack the release's cudalog-${PROJECT_VERSION}-windows-x86_64.zip, which has the DLL, "
      "and use find_package(cudalog)")
  endif()
  foreach(kind static shared)
    add_library(cudalog_${kind} INTERFACE)
    add_library(cudalog::${kind} ALIAS cudalog_${kind})
    set_target_properties(cudalog_${kind} PROPERTIES EXPORT_NAME ${kind})
    target_include_directories(cudalog_${kind}
      INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_compile_definitions(cudalog_${kind} INTERFACE CUDALOG_DISABLE)
  endforeach()
endif()
