# Turns test sources into CTest tests: one for each test and each driver that it names.

set(real_driver_versions 12.9 13.1 13.2)
set(drivers_standin standin)
set(drivers_real ${real_driver_versions})
set(drivers_newest 13.2)
set(drivers_alone gpu) # with no other test beside it
set(drivers_any standin ${real_driver_versions})

# Sets `folder` to the library path that gives this driver, and `missing` if it is not there.
macro(find_driver driver)
  set(missing "")
  if("${driver}" IN_LIST real_driver_versions)
    set(folder ${CUDALOG_TEST_DEPS}/driver-${driver}/cuda-compat)
  elseif("${driver}" STREQUAL "stub")
    set(folder ${CUDALOG_TEST_DEPS}/stub)
  else()
    set(folder ${PROJECT_BINARY_DIR}/tests/drivers/${driver})
  endif()
  if("${driver}" MATCHES "^(1|stub)" AND NOT EXISTS ${folder}/libcuda.so.1)
    set(missing "NVIDIA's ${driver} driver is not installed: tests/run gets it with a conda client")
  endif()
endmacro()

# Each line of `source` that matches `pattern` gives the drivers and the name of one test, which is
# run as: ARGN name.
function(add_tests_from source pattern suite)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "${pattern}" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "${pattern}" declaration "${declaration}")
    set(name ${CMAKE_MATCH_2})
    set(drivers ${CMAKE_MATCH_1})
    string(COMPARE EQUAL ${drivers} alone is_alone)
    if(DEFINED drivers_${drivers})
      set(drivers ${drivers_${drivers}})
    endif()
    foreach(driver IN LISTS drivers)
      find_driver(${driver})
      set(environment "CUDALOG_TEST_INSTRUMENT=${instrument}" "CUDALOG_TEST_DRIVER=${driver}"
        "CUDALOG_TEST_BUILD=${PROJECT_BINARY_DIR}" "CUDALOG_TEST_DEPS=${CUDALOG_TEST_DEPS}"
        "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support" PYTHONDONTWRITEBYTECODE=1)
      if(NOT driver STREQUAL "gpu")
        list(APPEND environment "LD_LIBRARY_PATH=${folder}")
      endif()
      if(missing)
        list(APPEND environment "CUDALOG_TEST_MISSING=${missing}")
      endif()
      add_test(NAME ${suite}.${name}.${driver} COMMAND ${ARGN} ${name})
      set_tests_properties(${suite}.${name}.${driver} PROPERTIES ENVIRONMENT "${environment}"
        LABELS "${driver};${labels}" SKIP_RETURN_CODE 77 TIMEOUT 180 RUN_SERIAL ${is_alone})
    endforeach()
  endforeach()
endfunction()

# A cmocka program. ARGN are the libraries that it links.
function(add_c_suite source)
  get_filename_component(suite ${source} NAME_WE)
  add_executable(test_${suite} ${source})
  cudalog_strict(test_${suite})
  target_link_libraries(test_${suite} PRIVATE ${ARGN})
  set(labels library)
  add_tests_from(${source} "\nTEST\\(([a-z]+), ([a-z0-9_]+)\\)" ${suite} test_${suite})
endfunction()

function(add_python_suite source)
  get_filename_component(suite ${source} NAME_WE)
  set(labels programs)
  add_tests_from(${source} "\n@test\\(\"([a-z]+)\"\\)\ndef ([a-z0-9_]+)" ${suite}
    ${CUDALOG_PYTHON} ${PROJECT_SOURCE_DIR}/tests/support/harness.py ${source})
endfunction()

# A test that only says why it cannot run.
function(add_skipped_test name reason)
  message(STATUS "cudalog: leaving out the ${name} tests: ${reason}")
  set(status "test -z \"$CUDALOG_TEST_REQUIRE_ALL\" && exit 77")
  set(label "")
  if(name MATCHES "gpu$")
    set(status "exit 77")
    set(label gpu)
  endif()
  add_test(NAME ${name} COMMAND sh -c "echo \"skipped: $0\" && ${status}" "${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${label}")
endfunction()
