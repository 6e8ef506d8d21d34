file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pollab ${sources})
target_compile_definitions(pollab PRIVATE POLLAB_VERSION="${PROJECT_VERSION}")
# Plug-ins call into the engine that this program holds.
set_target_properties(pollab PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(pollab PRIVATE pollab::calibrate headers::boost)
target_link_libraries(pollab PRIVATE headers::cli11 headers::fmt)
target_link_libraries(pollab PRIVATE pollab::check pollab::sweep pollab::report pollab::slurm)
# Commands run once, and compile much faster so.
target_compile_options(pollab PRIVATE $<$<CONFIG:Release>:-O1>)
