# The program is linked as it was then: against a library with 1.0.0's names and symbol versions.
# That one is empty, and at run time this build's takes its place.
set(old_map ${CMAKE_CURRENT_SOURCE_DIR}/1.0.0/cudalog.map)
file(STRINGS ${old_map} functions REGEX "^ *cudalog_[a-z_]+;")
string(REGEX MATCHALL "cudalog_[a-z_]+" functions "${functions}")
list(TRANSFORM functions REPLACE ".+" "void \\0(void) {}")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT old_names.c CONTENT "${functions}\n")
add_library(old_names SHARED ${CMAKE_CURRENT_BINARY_DIR}/old_names.c)
target_link_options(old_names PRIVATE "LINKER:--version-script=${old_map}")
set_target_properties(old_names PROPERTIES OUTPUT_NAME cudalog SOVERSION 1)

add_executable(old_host host.c)
cudalog_strict(old_host)
target_include_directories(old_host PRIVATE 1.0.0)
target_link_libraries(old_host PRIVATE calls old_names)
set_target_properties(old_host PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${PROJECT_BINARY_DIR})
add_dependencies(old_host cudalog_shared)
