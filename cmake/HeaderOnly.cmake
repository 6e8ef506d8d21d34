# Libraries used through their headers alone, so that a cluster build needs nothing installed:
# scripts/bundle copies the same headers into the archive.
function(pollab_header_library name header)
  find_path(POLLAB_${name}_INCLUDE_DIR ${header} ${${name}_search} REQUIRED)
  add_library(headers::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(headers::${name} INTERFACE "${POLLAB_${name}_INCLUDE_DIR}")
  target_compile_definitions(headers::${name} INTERFACE ${ARGN})
endfunction()

pollab_header_library(boost boost/version.hpp)
pollab_header_library(cli11 CLI/CLI.hpp)
pollab_header_library(json nlohmann/json.hpp)
pollab_header_library(robin_map tsl/robin_map.h)
# Only its declarations: launch/ loads the launcher's own library at run time.
set(pmix_search PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2/include")
pollab_header_library(pmix pmix.h)
pollab_header_library(xxhash xxhash.h XXH_INLINE_ALL)

# These also come compiled, which builds or runs much faster.
option(POLLAB_HEADER_ONLY "Use Boost.Context, fmt and toml++ through their headers too" OFF)
if(POLLAB_HEADER_ONLY)
  pollab_header_library(boost_context boost/context/fiber.hpp BOOST_USE_UCONTEXT)
  pollab_header_library(fmt fmt/format.h FMT_HEADER_ONLY)
  pollab_header_library(toml toml++/toml.h)
else()
  pollab_header_library(boost_context boost/context/fiber.hpp)
  find_library(POLLAB_boost_context_LIBRARY boost_context REQUIRED)
  target_link_libraries(headers::boost_context INTERFACE "${POLLAB_boost_context_LIBRARY}")
  find_package(fmt REQUIRED)
  find_package(tomlplusplus REQUIRED)
  add_library(headers::fmt ALIAS fmt::fmt)
  add_library(headers::toml ALIAS tomlplusplus::tomlplusplus)
endif()
