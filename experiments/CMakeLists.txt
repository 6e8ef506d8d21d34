add_subdirectory(workloads)
add_subdirectory(scenario)
add_subdirectory(results)
add_subdirectory(sweep)
add_subdirectory(report)
add_subdirectory(slurm)
add_subdirectory(tune)

# These run once for each point, not for each message, and compile much faster so.
foreach(target pollab_scenario pollab_results pollab_sweep pollab_report pollab_slurm pollab_tune)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
