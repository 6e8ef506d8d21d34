if(POLLAB_SIM)
  pollab_test(workloads LINK pollab::workloads pollab::scripted pollab::sim)
endif()
