find_package(GTest REQUIRED)

# The programs of the tests labelled "threads", which are all that ThreadSanitizer's build needs.
add_custom_target(threaded_tests)

# Each folder with a CMakeLists.txt is one suite, and mirrors the folder that it tests.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM suites "${CMAKE_CURRENT_LIST_FILE}")
foreach(suite IN LISTS suites)
  get_filename_component(folder "${suite}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
