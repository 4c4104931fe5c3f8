set(CUDALOG_TEST_DEPS ${PROJECT_SOURCE_DIR}/build/deps CACHE PATH "Where tests/run installs things")

if(WIN32)
  if(EXISTS ${CUDALOG_TEST_DEPS}/cmocka-source AND CMAKE_CROSSCOMPILING_EMULATOR)
    include(Suites.cmake)
    include(windows/Tests.cmake)
  else()
    message(STATUS "cudalog: leaving out the tests, which tests/windows/run runs under Wine")
  endif()
  return()
endif()

set(fetched ${CUDALOG_TEST_DEPS}/cmocka ${CUDALOG_TEST_DEPS}/debian/usr)
find_path(CMOCKA_INCLUDE_DIR cmocka.h PATHS ${fetched} PATH_SUFFIXES include)
find_library(CMOCKA_LIBRARY cmocka
  PATHS ${fetched} PATH_SUFFIXES lib lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(STATUS "cudalog: leaving out the tests: cmocka was not found (tests/run gets it)")
  return()
endif()

include(Suites.cmake)

set(instrument "")
if(CMAKE_C_FLAGS MATCHES "-fsanitize=")
  set(instrument "a sanitizer")
  add_compile_definitions(TESTS_SANITIZED)
elseif(CMAKE_CROSSCOMPILING)
  set(instrument "an emulator")
endif()

# With CUDALOG_TEST_ONE_FILE, the library's suites run on cudalog.c, compiled as its users would.
set(tested_shared cudalog::shared)
set(tested_static cudalog::static)
if(CUDALOG_TEST_ONE_FILE)
  set_source_files_properties(${cudalog_one_file} PROPERTIES GENERATED ON)
  add_library(one_file STATIC ${cudalog_one_file})
  add_dependencies(one_file cudalog_generate)
  set_target_properties(one_file PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(one_file
    PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/include/cudalog)
  target_link_libraries(one_file PUBLIC pthread ${CMAKE_DL_LIBS})
  set(tested_shared one_file)
  set(tested_static one_file)
endif()

# ---- Drivers of our own ----

foreach(driver standin old)
  add_library(driver_${driver} SHARED standin/libcuda.c)
  cudalog_strict(driver_${driver})
  target_link_libraries(driver_${driver} PRIVATE pthread ${CMAKE_DL_LIBS})
  set_target_properties(driver_${driver} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY drivers/${driver})
endforeach()
target_compile_definitions(driver_old PRIVATE STANDIN_OLD)
# A file that is no library ends the loader's search, also on a machine that has a driver.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/drivers/none/libcuda.so.1 "")

# ---- Support ----

add_library(calls STATIC support/calls.c)
cudalog_strict(calls)
set_target_properties(calls PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(calls PRIVATE -g)
target_include_directories(calls PUBLIC support)
target_link_libraries(calls PUBLIC pthread ${CMAKE_DL_LIBS})

add_library(harness STATIC support/harness.c support/on_linux.c support/sinks.c support/collector.c)
cudalog_strict(harness)
target_include_directories(harness PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(harness SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(harness PUBLIC calls ${CMOCKA_LIBRARY} util)
target_compile_definitions(harness PUBLIC
  PROJECT_VERSION="${PROJECT_VERSION}" RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}/recordings"
  MODULES="${CMAKE_CURRENT_BINARY_DIR}/modules")

function(add_test_module name source)
  add_library(${name} MODULE support/modules/${source})
  cudalog_strict(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY modules)
endfunction()
add_test_module(failing_constructor failing_constructor.c calls)
add_test_module(crashing_libdw crashing_libdw.c)
add_test_module(python3 python3.c)
add_library(c10 SHARED support/modules/c10.c)
add_test_module(c10_cuda c10.c c10)
target_compile_definitions(c10_cuda PRIVATE ALLOCATOR)
add_test_module(nccl nccl.c)
target_link_options(nccl PRIVATE LINKER:-z,now) # which makes its imports read-only
foreach(size 200 2000)
  add_test_module(frame_of_${size} sized_frame.c)
  target_compile_definitions(frame_of_${size} PRIVATE FRAME_SIZE=${size})
endforeach()
foreach(name wide_calls other_wide_calls)
  add_test_module(${name} wide_calls.c ${CMAKE_DL_LIBS})
  target_include_directories(${name} PRIVATE support)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
endforeach()
add_test_module(plugin_shared plugin.c cudalog::shared)
add_test_module(plugin_static plugin.c ${tested_static})

# ---- The library, through cmocka ----

file(GLOB suites CONFIGURE_DEPENDS library/*.c library/faults/*.c library/sinks/*.c inject/*.c)
foreach(source IN LISTS suites)
  if(source MATCHES "/plugins.c$")
    add_c_suite(${source} harness)
  elseif(source MATCHES "/front.c$")
    if(TARGET cudalog_front)
      add_c_suite(${source} cudalog_front harness)
      target_include_directories(test_front PRIVATE ${PROJECT_SOURCE_DIR}/src)
    endif()
  else()
    add_c_suite(${source} harness ${tested_shared})
  endif()
endforeach()
if(TARGET cudalog_inject)
  target_compile_definitions(test_injected PRIVATE INJECTED_LIBRARY="$<TARGET_FILE:cudalog_inject>")
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt command/*/CMakeLists.txt library/*/CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

# ---- Whole programs, through Python ----

function(add_test_program name source)
  add_executable(${name} support/programs/${source})
  cudalog_strict(${name})
  target_link_libraries(${name} PRIVATE calls ${ARGN})
endfunction()
add_test_program(actor actor.c)
add_test_program(loader_host loader_host.c)
add_test_program(actor_linked actor.c cudalog::shared)
target_compile_definitions(actor_linked PRIVATE ACTOR_LINKED)
if(CMAKE_CXX_COMPILER_LOADED)
  add_test_program(early_and_late_shared early_and_late.cpp cudalog::shared)
  add_test_program(early_and_late_static early_and_late.cpp cudalog::static)
endif()

find_program(CUDALOG_PYTHON python3) # an older CMake's FindPython3 does not know newer Pythons
if(CUDALOG_PYTHON)
  file(GLOB_RECURSE suites CONFIGURE_DEPENDS test_*.py)
  foreach(source IN LISTS suites)
    add_python_suite(${source})
  endforeach()
else()
  add_skipped_test(programs "python3 was not found")
endif()
