add_subdirectory(scripted)
add_subdirectory(sim)
add_subdirectory(shm)
add_subdirectory(verbs)
