pollab_library(job PUBLIC pollab::engine PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(scripted)
add_subdirectory(sim)
add_subdirectory(launch)
add_subdirectory(shm)
add_subdirectory(verbs)
