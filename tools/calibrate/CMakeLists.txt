pollab_library(calibrate PUBLIC pollab::sweep PRIVATE pollab::launch headers::boost headers::fmt headers::json)

foreach(build timed counted)
  add_library(${build}_block_sample OBJECT block_sample.c)
  target_compile_definitions(${build}_block_sample PRIVATE POLLAB_SAMPLE_NAME=pollab_${build}_sample)
  target_compile_options(${build}_block_sample PRIVATE -O2)
  target_sources(pollab_calibrate PRIVATE $<TARGET_OBJECTS:${build}_block_sample>)
endforeach()
target_compile_options(counted_block_sample PRIVATE -fsanitize-coverage=trace-pc)

set(published "${CMAKE_CURRENT_SOURCE_DIR}/published/measurements.csv")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${published}")
file(READ "${published}" text)
# The sources stay in the file, which keeps the text under the limit of a string literal.
string(REGEX REPLACE "(,[0-9.]+),[A-Za-z][^\n]*\n" "\\1\n" text "${text}")
file(CONFIGURE OUTPUT published_measurements.inc CONTENT "R\"csv(@text@)csv\"\n" @ONLY)
pollab_embed_files(published_starts.inc published/*.toml)
target_include_directories(pollab_calibrate PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# Fitting runs the simulator, so a build that only measures needs no optimiser.
target_compile_definitions(pollab_calibrate INTERFACE POLLAB_CAN_FIT=$<BOOL:${POLLAB_SIM}>)
if(POLLAB_SIM)
  find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1 REQUIRED)
  find_library(CMINPACK_LIBRARY cminpack REQUIRED)
  file(GLOB fit_sources CONFIGURE_DEPENDS fit/*.cpp)
  target_sources(pollab_calibrate PRIVATE ${fit_sources})
  target_include_directories(pollab_calibrate SYSTEM PRIVATE "${CMINPACK_INCLUDE_DIR}")
  target_link_libraries(pollab_calibrate PRIVATE "${CMINPACK_LIBRARY}")
endif()
