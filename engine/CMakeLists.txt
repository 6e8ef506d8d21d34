pollab_library(engine RECURSE PUBLIC $<BUILD_INTERFACE:headers::robin_map>)
include(polling/interface_hash.cmake)
# In a unity build, GCC takes each source for a header, and objects to a coroutine's local types.
target_compile_options(pollab_engine PRIVATE
  $<$<AND:$<BOOL:${CMAKE_UNITY_BUILD}>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage>)
