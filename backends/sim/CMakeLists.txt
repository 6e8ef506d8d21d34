if(POLLAB_SIM)
  pollab_library(sim RECURSE PUBLIC pollab::job pollab::platform
                 PRIVATE pollab::simgrid headers::boost headers::fmt)
  # One translation unit lets each step of a message inline the parts that it calls.
  set_target_properties(pollab_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  pollab_message_path(pollab_sim)
  pollab_compile_engine_apart(endpoint.cpp)
endif()
