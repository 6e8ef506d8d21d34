pollab_library(results RECURSE PUBLIC pollab::scenario PRIVATE headers::boost headers::fmt headers::json)
target_compile_definitions(pollab_results PRIVATE POLLAB_VERSION="${PROJECT_VERSION}")

pollab_embed_files(likely_errors.inc likely_errors.json)
target_include_directories(pollab_results PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
