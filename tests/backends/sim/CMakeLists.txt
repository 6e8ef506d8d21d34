if(TARGET pollab::sim)
  pollab_test(sim LINK pollab::sim headers::json)
endif()
