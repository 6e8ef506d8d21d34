if(POLLAB_SIM)
  pollab_test(workloads LINK pollab::workloads pollab::scripted pollab::sim)
  set_source_files_properties(workloads_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              POLLAB_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
endif()
