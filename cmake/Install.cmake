# Install rules and the CPack archive. Everything is found relative to itself, so it can be moved.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cudalog)
foreach(kind static shared)
  install(TARGETS cudalog_${kind} EXPORT cudalog_${kind} OPTIONAL
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT cudalog_${kind} NAMESPACE cudalog:: FILE cudalog-${kind}-targets.cmake
    DESTINATION ${config_dir})
endforeach()
install(DIRECTORY include/cudalog TYPE INCLUDE)

configure_file(cmake/cudalog-config.cmake.in cudalog-config.cmake @ONLY)
write_basic_package_version_file(cudalog-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cudalog-config.cmake
  ${PROJECT_BINARY_DIR}/cudalog-config-version.cmake DESTINATION ${config_dir})

# An embedding project's package gets what its own programs and exports need, and no more.
if(NOT top_level OR NOT cudalog_works)
  return()
endif()

install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md")
if(WIN32)
  return()
endif()

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cudalog.pc.in cudalog.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cudalog.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY examples/collectors DESTINATION ${CMAKE_INSTALL_DATADIR}/cudalog)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME cudalog-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
include(CPack)
