pollab_library(engine RECURSE PUBLIC $<BUILD_INTERFACE:headers::robin_map>)
