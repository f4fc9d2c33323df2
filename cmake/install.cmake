# `cmake --install` has two components, `library` and `program`. The Debian package holds the second.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/crowdcal)
write_basic_package_version_file(crowdcalConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS crowdcal_core EXPORT crowdcalTargets COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/crowdcal TYPE INCLUDE COMPONENT library)
install(EXPORT crowdcalTargets NAMESPACE crowdcal:: DESTINATION ${package_folder} COMPONENT library)
install(FILES cmake/crowdcalConfig.cmake ${PROJECT_BINARY_DIR}/crowdcalConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT library)

if(NOT CROWDCAL_SERVER)
  return()
endif()
install(TARGETS crowdcal COMPONENT program)
# The system's C++ library may be older than the compiler's, so the program brings that along.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(stripped_library ${PROJECT_BINARY_DIR}/CMakeFiles/libstdc++.so.6)
execute_process(COMMAND ${CMAKE_STRIP} -o ${stripped_library} ${cxx_library} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${stripped_library} DESTINATION lib/crowdcal COMPONENT program)
set_target_properties(crowdcal PROPERTIES INSTALL_RPATH $ORIGIN/../lib/crowdcal)
install(FILES deploy/crowdcal.service DESTINATION lib/systemd/system COMPONENT program)
install(FILES deploy/Caddyfile deploy/crowdcal.env DESTINATION ${CMAKE_INSTALL_DATADIR}/crowdcal COMPONENT program)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} crowdcal program /)
set(CPACK_PACKAGE_CONTACT "The crowdcal authors")
set(CPACK_PACKAGE_DESCRIPTION "Phones post geolocated readings. crowdcal finds where their sensors met, works
out each sensor's gain and offset, with error bars, and serves them back.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, init-system-helpers (>= 1.54), tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS caddy)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
