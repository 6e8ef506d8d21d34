foreach(folder workloads check scenario results sweep report slurm calibrate cli benchmarks)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()

# These run once for each point, not for each message, and compile much faster so.
foreach(target pollab_scenario pollab_results pollab_sweep pollab_report pollab_slurm pollab)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
