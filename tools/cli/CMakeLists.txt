# In the order of the help. NAME_command.cpp defines NAME_command().
set(commands run compare tune exec record check report submit calibrate validate merge doctor device_flags list)

foreach(command IN LISTS commands)
  string(APPEND declarations "CommandEntry ${command}_command();\n")
  string(APPEND makers "${command}_command, ")
endforeach()
configure_file(commands.cpp.in commands.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pollab ${sources} "${CMAKE_CURRENT_BINARY_DIR}/commands.cpp")
target_compile_definitions(pollab PRIVATE POLLAB_VERSION="${PROJECT_VERSION}")
set_source_files_properties(device_flags_command.cpp PROPERTIES COMPILE_DEFINITIONS
                            POLLAB_HAS_DEVICE=$<TARGET_EXISTS:pollab::device>)
# Plug-ins call into the engine that this program holds.
set_target_properties(pollab PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(pollab PRIVATE pollab::calibrate headers::boost)
target_link_libraries(pollab PRIVATE headers::cli11 headers::fmt)
target_link_libraries(pollab PRIVATE pollab::check pollab::sweep pollab::report pollab::slurm pollab::tune)
target_link_libraries(pollab PRIVATE pollab::launch pollab::replay)
# Commands run once, and compile much faster so.
target_compile_options(pollab PRIVATE $<$<CONFIG:Release>:-O1>)
