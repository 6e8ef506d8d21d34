pollab_library(job PUBLIC pollab::engine PRIVATE ${CMAKE_DL_LIBS})
