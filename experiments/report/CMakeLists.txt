pollab_library(report PUBLIC pollab::results PRIVATE headers::boost headers::fmt headers::json)

# The page and Chart.js are built into the program, so that a report is one file that works offline.
find_file(POLLAB_CHART_JS chart.min.js PATHS /usr ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES share/javascript/chart.js REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             page/page.html page/charts.js page/sections.js)
file(READ "${POLLAB_CHART_JS}" chart_library)
file(READ page/charts.js charts)
file(READ page/sections.js sections)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
target_include_directories(pollab_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
