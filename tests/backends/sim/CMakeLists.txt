if(TARGET pollab::sim)
  pollab_test(sim LINK pollab::sim headers::fmt headers::json)
endif()
