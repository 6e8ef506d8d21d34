if(NOT POLLAB_VERBS)
  return()
endif()

file(STRINGS "${VERBS_INCLUDE_DIR}/infiniband/verbs.h" recent REGEX ibv_query_qp_data_in_order)
if(NOT recent)
  message(FATAL_ERROR "The verbs backend needs rdma-core 36 or later. Point VERBS_INCLUDE_DIR and "
                      "VERBS_LIBRARY at one, or configure with -DPOLLAB_VERBS=OFF.")
endif()

pollab_library(verbs PUBLIC pollab::job pollab::launch pollab::shm "${VERBS_LIBRARY}"
                     PRIVATE headers::fmt headers::xxhash Threads::Threads)
target_include_directories(pollab_verbs SYSTEM PUBLIC "$<BUILD_INTERFACE:${VERBS_INCLUDE_DIR}>")

pollab_compile_engine_apart(endpoint.cpp)
