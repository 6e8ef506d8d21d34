pollab_library(launch PUBLIC pollab::job Threads::Threads PRIVATE headers::pmix ${CMAKE_DL_LIBS})
