# The library's tests, built with MinGW-w64 and run under Wine. ./run sets Wine up.
set(instrument Wine)
set(drivers_any standin 13.2)
set(wine_variables WINEPREFIX=${PROJECT_BINARY_DIR}/wine WINEDEBUG=-all
  WINEPATH=${PROJECT_BINARY_DIR} WINEDLLPATH=${CMAKE_CURRENT_BINARY_DIR}/drivers/forwarder)
add_link_options(-static)
set(CMAKE_C_IMPLICIT_LINK_DIRECTORIES "") # or C++ would get the C compiler's libstdc++

# Debian has cmocka for Windows only as source.
set(cmocka ${CUDALOG_TEST_DEPS}/cmocka-source)
add_library(cmocka STATIC ${cmocka}/src/cmocka.c)
target_include_directories(cmocka SYSTEM PUBLIC ${cmocka}/include)
target_compile_definitions(cmocka PRIVATE HAVE_SIGNAL_H HAVE_INTTYPES_H)

add_library(posix STATIC windows/posix/posix.c)
foreach(header dlfcn glob pty regex sys/syscall sys/wait syslog)
  file(CONFIGURE OUTPUT posix/${header}.h CONTENT "")
endforeach()
target_include_directories(posix PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/posix)
target_compile_definitions(posix PUBLIC _POSIX_THREAD_SAFE_FUNCTIONS=200112L _GNU_SOURCE)
target_compile_options(posix PUBLIC "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/windows/posix/posix.h")
target_link_libraries(posix PUBLIC pthread)

foreach(driver standin old)
  add_library(driver_${driver} SHARED standin/libcuda.c)
  target_link_libraries(driver_${driver} PRIVATE posix)
  set_target_properties(driver_${driver} PROPERTIES OUTPUT_NAME nvcuda PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY drivers/${driver} ARCHIVE_OUTPUT_DIRECTORY drivers/${driver})
endforeach()
target_compile_definitions(driver_old PRIVATE STANDIN_OLD)

set(forwarder ${CMAKE_CURRENT_SOURCE_DIR}/windows/forwarder)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/drivers/forwarder)
add_custom_command(OUTPUT drivers/forwarder/nvcuda.dll.so DEPENDS ${forwarder}.c ${forwarder}.spec
  COMMAND winegcc -shared -Wall -Werror -Wb,-F,nvcuda.dll ${forwarder}.c ${forwarder}.spec
    -o drivers/forwarder/nvcuda.dll)
add_custom_target(driver_forwarder ALL DEPENDS drivers/forwarder/nvcuda.dll.so)

add_library(calls STATIC support/calls.c)
target_include_directories(calls PUBLIC support)
target_link_libraries(calls PUBLIC posix)

add_library(harness STATIC support/harness.c windows/harness.c support/sinks.c support/collector.c)
cudalog_strict(harness)
target_include_directories(harness PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(harness PUBLIC calls cmocka)
target_compile_definitions(harness PUBLIC
  PROJECT_VERSION="${PROJECT_VERSION}" RECORDINGS="Z:${CMAKE_CURRENT_SOURCE_DIR}/recordings"
  MODULES="Z:${CMAKE_CURRENT_BINARY_DIR}/modules")

foreach(kind shared static)
  add_library(plugin_${kind} MODULE windows/plugin.c)
  cudalog_strict(plugin_${kind})
  target_link_libraries(plugin_${kind} PRIVATE calls cudalog::${kind})
  set_target_properties(plugin_${kind} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY modules)
endforeach()

# The other suites are of Linux's loader, signals and limits. windows.c has what takes their place.
file(GLOB suites CONFIGURE_DEPENDS library/*.c library/sinks/*.c library/cpp/*.cpp
  library/faults/properties.c windows/windows.c)
list(FILTER suites EXCLUDE REGEX "/(call_sites|copies|stacks|syslog).c$")
foreach(source IN LISTS suites)
  add_c_suite(${source} harness cudalog::shared)
endforeach()

find_program(CUDALOG_PYTHON python3)
set(instrument "")
add_python_suite(${CMAKE_CURRENT_SOURCE_DIR}/windows/check_from_linux.py)
