pollab_library(job PUBLIC pollab::engine PRIVATE ${CMAKE_DL_LIBS})

foreach(folder scripted sim launch shm verbs)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
