# What `cmake --install` and the Debian package hold. Nothing in them names the prefix, so an
# installed tree can be moved.
include(CMakePackageConfigHelpers)

set(data_dir "${CMAKE_INSTALL_DATADIR}/pollab")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/pollab")

install(TARGETS pollab)
install(DIRECTORY scenarios simmodels/profiles examples DESTINATION "${data_dir}"
        PATTERN build EXCLUDE)

# The manual, and all that it links to, lie as they do in the checkout.
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT manual
        PATTERN "*.in" EXCLUDE)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}"
        COMPONENT manual)
install(DIRECTORY tools/calibrate/published DESTINATION "${CMAKE_INSTALL_DOCDIR}/tools/calibrate"
        COMPONENT manual)
configure_file(docs/reference/pollab.1.in pollab.1 @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/pollab.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1"
        COMPONENT manual)

# The CMake package is the engine alone, which is all that a plug-in or an embedder needs.
install(TARGETS pollab_engine EXPORT pollabTargets)
install(DIRECTORY engine DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/pollab"
        FILES_MATCHING PATTERN "*.hpp")
install(EXPORT pollabTargets NAMESPACE pollab:: DESTINATION "${package_dir}")
configure_file(cmake/pollabConfig.cmake.in pollabConfig.cmake @ONLY)
write_basic_package_version_file(pollabConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/pollabConfig.cmake"
              "${PROJECT_BINARY_DIR}/pollabConfigVersion.cmake" DESTINATION "${package_dir}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pollab project")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_DESCRIPTION
    "One progress, matching and fast-path engine runs on a simulated InfiniBand
cluster, on shared memory and on verbs. The package also holds the engine's
headers and CMake package, for strategies of your own.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The replayer needs the MPI library, which is in a folder of its own.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PROJECT_BINARY_DIR}/lib/pollab")
set(CPACK_DEBIAN_PACKAGE_DEPENDS robin-map-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, ibverbs-providers")
include(CPack)
