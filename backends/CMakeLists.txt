# The one list of backends. Each is a folder with an entry.hpp, and the first is the default.
set(backends sim shm verbs device)

add_subdirectory(entry)
foreach(backend IN LISTS backends)
  add_subdirectory(${backend})
endforeach()
add_subdirectory(registry)

# A fabric for tests and the checker, which runs no scenario.
add_subdirectory(scripted)
