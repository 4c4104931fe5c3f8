add_executable(python_host host.c)
cudalog_strict(python_host)
target_link_libraries(python_host PRIVATE calls)

add_library(python_failing_module MODULE failing_module.c)
cudalog_strict(python_failing_module)
target_link_libraries(python_failing_module PRIVATE calls)
set_target_properties(python_failing_module PROPERTIES PREFIX "" OUTPUT_NAME failing_module)

add_executable(python_impostor impostor.c)
cudalog_strict(python_impostor)
target_link_libraries(python_impostor PRIVATE calls)
set_target_properties(python_impostor PROPERTIES ENABLE_EXPORTS ON)
