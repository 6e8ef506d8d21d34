if(POLLAB_VERBS)
  pollab_test(verbs LINK pollab::verbs)
endif()
