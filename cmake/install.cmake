include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/weft)
write_basic_package_version_file(weftConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/weft TYPE INCLUDE)
install(TARGETS weft weft_native EXPORT weftTargets)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION ${package_dir})
install(FILES cmake/weftConfig.cmake cmake/weftDispatch.cmake cmake/weftIsolate.cmake
  cmake/weftNative.cmake cmake/weftComponents.cmake
  ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
