if(TARGET pollab::device_adapter)
  pollab_test(device_adapter LINK pollab::device_adapter)
endif()
