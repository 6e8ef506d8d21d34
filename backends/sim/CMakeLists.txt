if(POLLAB_SIM)
  pollab_library(sim PUBLIC pollab::job pollab::platform
                 PRIVATE pollab::cluster headers::boost headers::fmt)
endif()
