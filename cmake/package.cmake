# `cmake --install`, and the Debian package that `cpack` makes.
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS worksync)
install(FILES systemd/worksync.service DESTINATION lib/systemd/system)
install(FILES config/worksync.yaml deploy/monitoring/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/worksync)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
# Only the package writes to /etc, because dpkg keeps an edited file where `cmake --install` would overwrite it.
install(FILES config/worksync.yaml DESTINATION /etc/worksync COMPONENT conffile EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} worksync program / ${PROJECT_BINARY_DIR} worksync conffile /)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "worksync maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "light pull-mode agent for Karmada")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Applies the Works that a hub holds for one Kubernetes cluster, reports their status,
and keeps them in repair while the hub is away. It replaces karmada-agent.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For a kubeconfig that names no authority of its own, and for change windows.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA cmake/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
