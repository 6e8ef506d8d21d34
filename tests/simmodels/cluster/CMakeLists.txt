if(TARGET pollab::cluster)
  pollab_test(cluster LINK pollab::cluster)
endif()
