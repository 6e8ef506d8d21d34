pollab_library(report PUBLIC pollab::results PRIVATE headers::boost headers::fmt headers::json)

# The page and D3 are built into the program, so that a report is one file that works offline.
find_file(POLLAB_D3_JS d3.min.js PATHS /usr ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES share/javascript/d3 REQUIRED)
file(READ "${POLLAB_D3_JS}" d3)

# The scripts only declare things, so their order does not matter.
file(GLOB_RECURSE script_files CONFIGURE_DEPENDS page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             page/page.html page/page.css ${script_files})
set(scripts "")
foreach(path IN LISTS script_files)
  file(READ "${path}" script)
  string(APPEND scripts "${script}\n")
endforeach()

file(READ page/page.css style)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
target_include_directories(pollab_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
