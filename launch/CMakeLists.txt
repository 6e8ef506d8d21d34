pollab_library(launch PUBLIC pollab::job Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
