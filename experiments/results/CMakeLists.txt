pollab_library(results PUBLIC pollab::scenario PRIVATE headers::boost headers::fmt headers::json)
target_compile_definitions(pollab_results PRIVATE POLLAB_VERSION="${PROJECT_VERSION}")
